"""Delivering to a conversation the results of its requests that waited for staff."""

from uuid import UUID

from rules_app.gate.answers import Answer, answer
from rules_app.gate.case import Case
from rules_app.gate.keys import conversation_key, subject_key
from rules_app.gate.states import TRANSITIONS, Status, expire
from rules_app.models import Agent, Conversation, Request
from rules_app.models.approvals import Referral
from rules_app.models.encryption import decrypt

from .chinese_replies import in_customers_language
from .memory import Memory


def catch_up(memory: Memory) -> list[Answer]:
    """Returns the results that have arrived since the last turn, and adds them to `memory`."""
    if memory.unsent and not Request.objects.filter(pk=memory.unsent).exists():
        memory.unsent = None
    if not memory.referred:
        return []
    requests = Request.objects.filter(pk__in=memory.referred)
    expire(requests)
    results = []
    memory.referred = []
    for request in requests.order_by("created_at"):
        if request.status in TRANSITIONS:
            memory.referred.append(str(request.pk))
        elif request.status != Status.DECLINED:
            results.append(_result(request, memory.said))
            memory.add_result(results[-1])
    return results


def with_results(turn: Answer, results: list[Answer]) -> Answer:
    """Starts a turn's reply with each result that the caller has not already fetched."""
    undelivered = [result for result in results if _mark_delivered(UUID(result["request_id"]))]
    updates = [result for result in undelivered if result["request_id"] != turn["request_id"]]
    if not updates:
        return turn
    replies = filter(None, [*(update["reply"] for update in updates), turn["reply"]])
    return turn | {"reply": "\n\n".join(replies), "updates": updates}


def fetch_results(agent: Agent, conversation_id: str) -> list[Answer]:
    """The current customer's new results. Each is delivered only once, either here or by a turn."""
    conversation = Conversation.objects.filter(
        agent=agent, key=conversation_key(agent.pk, conversation_id)
    ).first()
    if conversation is None:
        return []
    memory = Memory(**decrypt(conversation.encrypted))
    referred = conversation.requests.filter(referral__told=False)
    if memory.customer is not None:
        referred = referred.filter(subject=subject_key(agent.pk, memory.customer))
    expire(referred)
    ended = referred.exclude(status__in=[*TRANSITIONS, Status.DECLINED]).order_by("created_at")
    return [_result(request, memory.said) for request in list(ended) if _mark_delivered(request.pk)]


def _mark_delivered(request_id: UUID) -> bool:
    """Returns False if the result had already been delivered."""
    return bool(Referral.objects.filter(pk=request_id, told=False).update(told=True))


def _result(request: Request, said: list[str]) -> Answer:
    result = answer(request, Case.of(request))
    return result | {"reply": in_customers_language(result["reply"], said)}
