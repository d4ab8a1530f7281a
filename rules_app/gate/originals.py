"""The masked inputs of a decision, which are kept encrypted for a while so that a replay is exact."""

from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID

from audit_app import sql
from audit_app.models import Event
from rules_app.models import Original, Request
from rules_app.models.encryption import WrongKey, decrypt, encrypt

REPLAYED = (
    *("intent", "entities", "context", "conversation_state", "state", "history", "run", "now", "params"),
    "proposed",
)
# A decision can be replayed if it has either: it reached the table, or it was observed.
_REPLAYABLE = {"facts", "proposed"}


def is_masked(event: Event) -> bool:
    return "[masked:" in event.content


def keep_original(request: Request, event: Event, to_mask: Mapping[str, Any]) -> None:
    if is_masked(event) and to_mask.keys() & _REPLAYABLE:
        hidden = {key: to_mask[key] for key in REPLAYED if key in to_mask and to_mask[key] != event.data[key]}
        if hidden:
            sql.insert(Original(request=request, encrypted=encrypt(hidden)))


def add_to_original(decision: Event, masked: dict[str, Any]) -> None:
    """Keep the inputs that `masked` is about to hide. Any that were kept earlier win, being less masked."""
    before = decision.data
    hidden = {key: before[key] for key in REPLAYED if key in before and before[key] != masked[key]}
    if hidden and decision.request_id and before.keys() & _REPLAYABLE:
        kept = {
            "encrypted": encrypt(hidden | originals_of([decision]).get(decision.request_id, {})),
            "at": decision.at,
        }
        Original.objects.update_or_create(request_id=decision.request_id, defaults=kept)


def originals_of(events: Collection[Event]) -> dict[UUID, dict[str, Any]]:
    kept = Original.objects.filter(pk__in=[event.request_id for event in events if is_masked(event)])
    try:
        return {original.pk: decrypt(original.encrypted) for original in kept}
    except WrongKey:
        return {}
