"""Erasing the content of events. Their digests stay, so their seals still verify."""

from collections.abc import Collection

from django.db import transaction

from .models import Event
from .recording import append

MAX_EVENTS = 5000


@transaction.atomic
def erase_events(*, event_ids: Collection[int], actor: str, summary: str, agent: str) -> Event | None:
    """Records an erasure that lists them. Each is left pointing at it, which is the one update allowed."""
    assert len(event_ids) <= MAX_EVENTS
    whole = Event.objects.filter(pk__in=event_ids).exclude(salt="").exclude(kind=Event.Kind.ERASURE)
    ids = list(whole.select_for_update().order_by("pk").values_list("pk", flat=True))
    if not ids:
        return None
    erasure = append(
        Event(kind=Event.Kind.ERASURE, agent=agent), {"actor": actor, "summary": summary, "events": ids}
    )
    Event.objects.filter(pk__in=ids).update(content=f'{{"erased":{erasure.pk}}}', salt="")
    return erasure
