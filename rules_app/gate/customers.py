"""The customer that a conversation's own actions have identified. It is stored once, and never changes."""

from typing import Any

from rules_app import engine
from rules_app.models import Conversation, Request
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.versions import rulebook_of

from .case import Case
from .keys import history_key, subject_key


def identified_in(conversation: Conversation) -> Any:
    return decrypt(conversation.customer) if conversation.customer else None


def context_in(conversation: Conversation, catalog: engine.Catalog, given: dict[str, Any]) -> dict[str, Any]:
    """The caller's context, with the conversation's customer if the caller names none."""
    return catalog.with_customer(given, identified_in(conversation)) if conversation.customer else given


def identify(request: Request, customer: Any) -> Any:
    """Make `customer` that of a locked request's conversation, unless it has one. Returns the one it has.

    Of two results that arrive at once, the second waits for the conversation's row and finds the first.
    """
    conversation = Conversation.objects.select_for_update(no_key=True).get(pk=request.conversation_id)
    if conversation.customer:
        customer = identified_in(conversation)
    else:
        Conversation.objects.filter(pk=conversation.pk).update(customer=encrypt(customer))
    _adopt_earlier_requests(request, customer)
    return customer


def _adopt_earlier_requests(request: Request, customer: Any) -> None:
    """Count the conversation's requests that named nobody as the customer's, for history and erasure.

    One that is locked may itself be waiting for the conversation's row, so it is left to its own call.
    """
    unowned = Request.objects.filter(conversation=request.conversation_id, subject="")
    free = unowned.select_related("version").select_for_update(skip_locked=True, of=["self"], no_key=True)
    Request.objects.filter(pk__in=[one.pk for one in free if _names_nobody(one)]).update(
        subject=subject_key(request.agent_id, customer), history_key=history_key(request.agent_id, customer)
    )


def _names_nobody(request: Request) -> bool:
    case = Case.of(request)
    return case.call.subject(rulebook_of(request.version).catalog, case.progress.facts) in (None, "")


def forget_if_gone(conversation: Conversation) -> None:
    """Forget a conversation's customer once erasure or retention has removed the last of their requests."""
    if conversation.customer:
        key = subject_key(conversation.agent_id, identified_in(conversation))
        if not conversation.requests.filter(subject=key).exists():
            Conversation.objects.filter(pk=conversation.pk).update(customer="")
