"""An agent's published versions, as its change events tell them."""

from dataclasses import dataclass
from datetime import datetime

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
    """Oldest first."""
    mentions = Q(*(Q(content__contains=f'"place":"{place}"') for place in _PLACES), _connector=Q.OR)
    events = Event.objects.filter(mentions, kind=Event.Kind.CHANGE, agent=agent_slug).order_by("pk")
    found = (
        Release(after["number"], after["digest"], event.data["actor"], event.at, event.data["summary"])
        for event in events
        for change in event.data.get("changes", ())
        if change["place"] in _PLACES and isinstance(after := change["after"], dict) and "digest" in after
    )
    return list(dict.fromkeys(found))
