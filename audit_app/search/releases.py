"""An agent's releases, read from its change events."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q

from audit_app.models import Event

_PLACES = ("live version", "canary")


@dataclass(frozen=True)
class Release:
    """One time that a version went live or became the canary. `summary` names who approved it."""

    number: int
    digest: str
    actor: str
    at: datetime
    summary: str


def releases_of(agent_slug: str) -> list[Release]:
    """Return the agent's releases, oldest first."""
    found = (
        Release(after["number"], after["digest"], event.data["actor"], event.at, event.data["summary"])
        for event, change in release_changes(agent_slug)
        if isinstance(after := change["after"], dict) and "digest" in after
    )
    return list(dict.fromkeys(found))


def release_changes(agent_slug: str, *limits: Q) -> Iterator[tuple[Event, dict[str, Any]]]:
    """Yield each change of the live version or the canary, oldest first."""
    mentions = Q(*(Q(content__contains=f'"place":"{place}"') for place in _PLACES), _connector=Q.OR)
    events = Event.objects.filter(mentions, *limits, kind=Event.Kind.CHANGE, agent=agent_slug)
    for event in events.order_by("pk"):
        if not event.was_edited:
            yield from ((event, change) for change in event.data["changes"] if change["place"] in _PLACES)
