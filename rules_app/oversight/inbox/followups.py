from django.db import transaction

from audit_app.recording.events import Change, record_change
from rules_app.errors import Refused
from rules_app.models import Conversation


@transaction.atomic
def return_conversation(*, actor: str, conversation: Conversation) -> None:
    """The agent answers it again from the next message on."""
    handed_off = Conversation.objects.filter(pk=conversation.pk, handed_off_at__isnull=False)
    if not handed_off.update(handed_off_at=None, handed_off_by=None):
        raise Refused("Someone has already returned this conversation.")
    change = Change(
        f"the conversation of request {conversation.handed_off_by}", "with staff", "with the agent"
    )
    record_change(
        actor=actor,
        agent=conversation.agent.slug,
        summary="Returned a conversation to the agent",
        changes=[change],
    )
