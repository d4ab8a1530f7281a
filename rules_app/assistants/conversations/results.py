"""Delivering to a conversation the results of its requests that waited for staff, or ended late."""

from collections.abc import Sequence
from uuid import UUID

from rules_app.gate.answers import Answer, answer
from rules_app.gate.case import Case
from rules_app.gate.keys import conversation_key, subject_key
from rules_app.gate.states import TRANSITIONS, Status, expire, holding
from rules_app.models import Agent, Conversation, Request
from rules_app.models.approvals import Referral
from rules_app.models.encryption import decrypt
from rules_app.store.versions import rulebook_of

from . import stock_replies as stock
from .memory import Memory


def catch_up(memory: Memory) -> list[Answer]:
    """Returns the results that have arrived since the last turn, and adds them to `memory`."""
    if memory.unsent and not Request.objects.filter(pk=memory.unsent).exists():
        memory.unsent = None
    if not memory.referred and not memory.unsettled:
        return []
    requests = Request.objects.filter(pk__in=[*memory.referred, *memory.unsettled])
    expire(requests)
    results, still_open = [], {}
    for request in requests.order_by("created_at"):
        if request.status in TRANSITIONS:
            still_open[str(request.pk)] = request.status
        elif _is_news(request, memory):
            results.append(_result(request, memory))
            memory.add_result(results[-1])
    memory.referred = [one for one in memory.referred if one in still_open]
    memory.unsettled = {one: still_open[one] for one in memory.unsettled if one in still_open}
    return results


def with_results(turn: Answer, results: list[Answer], earlier: Sequence[Answer] = ()) -> Answer:
    """Starts a turn's reply with each result that the caller has not already fetched.

    `earlier` are the turn's other requests, whose replies it already has.
    """
    undelivered = [result for result in results if _mark_delivered(UUID(result["request_id"]))]
    updates = [result for result in undelivered if result["request_id"] != turn["request_id"]]
    if not updates and not earlier:
        return turn
    replies = filter(None, [*(update["reply"] for update in updates), turn["reply"]])
    return turn | {"reply": "\n\n".join(replies), "updates": [*updates, *earlier]}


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
    requests = conversation.requests.filter(
        pk__in=[*referred.values_list("pk", flat=True), *memory.unsettled]
    )
    expire(requests)
    ended = [
        one
        for one in requests.exclude(status__in=TRANSITIONS).order_by("created_at")
        if _is_news(one, memory)
    ]
    return [_result(request, memory) for request in ended if _mark_delivered(request.pk)]


def _is_news(request: Request, memory: Memory) -> bool:
    """Whether a request that has ended did so unseen. A caller that ran an action has seen its result."""
    case, last_seen = Case.of(request), memory.unsettled.get(str(request.pk))
    was_unknown = last_seen == Status.UNKNOWN or any(
        execution["status"] == Status.UNKNOWN for execution in case.progress.executions
    )
    is_unseen = case.progress.referred or was_unknown or case.instruction.by_console
    return request.status != Status.DECLINED and is_unseen


def _mark_delivered(request_id: UUID) -> bool:
    """Returns False if the result had already been delivered."""
    with holding(request_id) as locked:
        progress = locked.case.progress
        if progress.referred:
            return bool(Referral.objects.filter(pk=request_id, told=False).update(told=True))
        was_told, progress.told = progress.told, True
        locked.save()
    return not was_told


def _result(request: Request, memory: Memory) -> Answer:
    case = Case.of(request)
    result = answer(request, case)
    reply = stock.in_language(result["reply"], memory.language)
    if not case.progress.referred and result["reply"] in stock.translations():
        # "That's done" does not say what, and the customer may have asked for other things since.
        name = stock.name_of_decision(case.decision, rulebook_of(request.version).catalog, memory.language)
        reply = f"{stock.say(stock.ABOUT, memory.language, request=name)} {reply}"
    return result | {"reply": reply}
