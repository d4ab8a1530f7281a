"""Erasing all or part of events' content. The digests stay, so the seals still verify."""

import secrets
from collections.abc import Callable, Collection, Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from audit_app.models import Event
from audit_app.sealing.event_checks import EventChecker
from audit_app.sealing.rows import read_events
from audit_app.sealing.statements import content_digest, erased_content
from audit_app.search.summaries import reindex

from .events import append, canonical

MAX_EVENTS = 5000


@transaction.atomic
def erase_events(*, event_ids: Collection[int], actor: str, summary: str, agent: str) -> Event | None:
    """Record an erasure event that lists these events, and replace their content with its id."""
    assert len(event_ids) <= MAX_EVENTS
    ids = list(_locked(event_ids).values_list("pk", flat=True))
    if not ids:
        return None
    listing = {"actor": actor, "summary": summary, "events": ids}
    erasure = append(Event(kind=Event.Kind.ERASURE, agent=agent), listing)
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
    """Replace each event's content with `redact(event)`, and return the changed events as they were before.

    An erasure event lists them with the digests of their new content. An event that was tampered with is
    skipped, because a new digest would hide the tampering.
    """
    assert len(event_ids) <= MAX_EVENTS
    if not event_ids:
        return []
    events, checker = list(_locked(event_ids)), EventChecker()
    stored = read_events(Event.objects.filter(pk__in=event_ids))
    intact = {row.entry.id for row in stored if not checker.check(row)}
    remaining = {event: canonical(redact(event)) for event in events if event.pk in intact}
    remaining = {event: content for event, content in remaining.items() if content != canonical(event.data)}
    if remaining:
        salts = {event: secrets.token_hex(10) for event in remaining}
        digests = {str(event.pk): content_digest(salts[event], remaining[event]) for event in remaining}
        ids = [event.pk for event in remaining]
        listing = {"actor": actor, "summary": summary, "events": ids, "digests": digests}
        erasure = append(Event(kind=Event.Kind.ERASURE, agent=agent), listing)
        for event, content in remaining.items():
            Event.objects.filter(pk=event.pk).update(content=content, salt=f"{salts[event]}/{erasure.pk}")
        reindex({event.request_id for event in remaining if event.request_id})
    return list(remaining)


def _locked(event_ids: Collection[int]) -> QuerySet[Event]:
    with_content = Event.objects.filter(pk__in=event_ids).exclude(salt="").exclude(kind=Event.Kind.ERASURE)
    return with_content.select_for_update().order_by("pk")
