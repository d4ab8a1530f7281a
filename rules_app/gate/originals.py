"""What masking hides of a decision's inputs is kept for a while, encrypted, so that a replay is exact."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from audit_app import sql
from audit_app.models import Event
from rules_app.models import Original, Request
from rules_app.models.encryption import WrongKey, decrypt, encrypt

REPLAYED = ("intent", "entities", "context", "conversation_state", "state", "history", "run", "now", "params")


def is_masked(event: Event) -> bool:
    return "[masked:" in event.content


def keep_original(request: Request, event: Event, unmasked: dict[str, Any]) -> None:
    if is_masked(event) and "facts" in unmasked:
        hidden = {
            key: unmasked[key] for key in REPLAYED if key in unmasked and unmasked[key] != event.data[key]
        }
        if hidden:
            sql.insert(Original(request=request, encrypted=encrypt(hidden)))


def add_to_original(decision: Event, masked: dict[str, Any]) -> None:
    """`decision` is about to be `masked` further. What was kept of it before is the less masked."""
    before = decision.data
    hidden = {key: before[key] for key in REPLAYED if key in before and before[key] != masked[key]}
    if hidden and decision.request_id and "facts" in before:
        kept = {
            "encrypted": encrypt(hidden | originals_of([decision]).get(decision.request_id, {})),
            "at": decision.at,
        }
        Original.objects.update_or_create(request_id=decision.request_id, defaults=kept)


def originals_of(events: Collection[Event]) -> dict[UUID, dict[str, Any]]:
    kept = Original.objects.filter(pk__in=[event.request_id for event in events if is_masked(event)])
    try:
        return {one.pk: decrypt(one.encrypted) for one in kept}
    except WrongKey:
        return {}
