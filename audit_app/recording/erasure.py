"""Erasing the content of events, in whole or in part. Their digests stay, so their seals still verify."""

import secrets
from collections.abc import Callable, Collection, Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from audit_app.models import Event
from audit_app.sealing.event_checks import Checker
from audit_app.sealing.rows import read_events
from audit_app.sealing.statements import content_digest, erased_content
from audit_app.search.summaries import reindex

from .events import append, canonical

MAX_EVENTS = 5000


@transaction.atomic
def erase_events(*, event_ids: Collection[int], actor: str, summary: str, agent: str) -> Event | None:
    """Records an erasure that lists them. Each is left pointing at it."""
    assert len(event_ids) <= MAX_EVENTS
    ids = list(_locked(event_ids).values_list("pk", flat=True))
    if not ids:
        return None
    erasure = append(
        Event(kind=Event.Kind.ERASURE, agent=agent), {"actor": actor, "summary": summary, "events": ids}
    )
    Event.objects.filter(pk__in=ids).update(content=erased_content(erasure.pk), salt="")
    return erasure


@transaction.atomic
def redact_events(
    *,
    event_ids: Collection[int],
    redact: Callable[[Event], Mapping[str, Any]],
    actor: str,
    summary: str,
    agent: str,
) -> list[Event]:
    """Replaces the content of each by what `redact` leaves of it, and gives those that changed, as they were.

    An erasure event lists them with the digests of what is left. One that was tampered with is passed over,
    since to vouch for it would cover that up.
    """
    assert len(event_ids) <= MAX_EVENTS
    if not event_ids:
        return []
    events, checker = list(_locked(event_ids)), Checker()
    stored = read_events(Event.objects.filter(pk__in=event_ids))
    sound = {one.entry.id for one in stored if not checker.alone(one)}
    left = {event: canonical(redact(event)) for event in events if event.pk in sound}
    left = {event: content for event, content in left.items() if content != canonical(event.data)}
    if left:
        salts = {event: secrets.token_hex(10) for event in left}
        digests = {str(event.pk): content_digest(salts[event], left[event]) for event in left}
        said = {
            "actor": actor,
            "summary": summary,
            "events": [event.pk for event in left],
            "digests": digests,
        }
        erasure = append(Event(kind=Event.Kind.ERASURE, agent=agent), said)
        for event, content in left.items():
            Event.objects.filter(pk=event.pk).update(content=content, salt=f"{salts[event]}/{erasure.pk}")
        reindex({event.request_id for event in left if event.request_id})
    return list(left)


def _locked(event_ids: Collection[int]) -> QuerySet[Event]:
    with_content = Event.objects.filter(pk__in=event_ids).exclude(salt="").exclude(kind=Event.Kind.ERASURE)
    return with_content.select_for_update().order_by("pk")
