"""Keeping a conversation's messages, for a caller that leaves its history with the model's provider."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from rules_app import engine
from rules_app.gate.commit import conversation_of
from rules_app.gate.customers import identified_in
from rules_app.language.messages import Data
from rules_app.language.transcripts import IsReplay, for_keeping, joined, newest
from rules_app.models import Agent, Request, Transcript
from rules_app.models.encryption import decrypt, encrypt


@transaction.atomic
def keep_messages(
    *,
    agent: Agent,
    conversation_id: str,
    customer: Any,
    messages: list[Data],
    dry_run: bool = False,
    is_replay: IsReplay | None = None,
) -> list[Data]:
    """Add `messages` to those kept, and return the whole conversation.

    It starts afresh if the customer has changed, as one must not use another's words as evidence.
    """
    conversation = conversation_of(agent, conversation_id)
    row, _ = Transcript.objects.select_for_update().get_or_create(conversation=conversation)
    kept = decrypt(row.encrypted) if row.encrypted else {}
    identified = identified_in(conversation)
    customer = identified if identified is not None and customer in (None, "") else engine.scrub(customer)
    before = identified if kept.get("customer") in (None, "") else kept["customer"]
    if before is not None and customer not in (None, before):
        kept = {}
    whole = _add(row, kept if customer is None else kept | {"customer": customer}, messages, is_replay)
    transaction.set_rollback(dry_run)
    return whole


def with_kept_messages(request: Request, messages: list[Data]) -> list[Data]:
    """The whole of a request's conversation. If none of it is kept, that is `messages`."""
    rows = Transcript.objects.filter(conversation=request.conversation_id)
    if not rows.exists():
        return messages
    with transaction.atomic():
        row = rows.select_for_update().first()
        return _add(row, decrypt(row.encrypted), messages) if row else messages


def _add(row: Transcript, kept: Data, messages: list[Data], is_replay: IsReplay | None = None) -> list[Data]:
    sent = engine.scrub([for_keeping(message) for message in messages])
    whole = joined(kept.get("messages", []), sent, is_replay)
    latest = newest(whole)
    row.at, row.encrypted = timezone.now(), encrypt(kept | {"messages": latest})
    row.save()
    # Every call of a turn must see the same messages, since they identify the turn.
    return messages if whole == sent else latest
