"""Confirming a held request, and releasing it: locked, decided again on fresh state, granted once."""

from uuid import UUID

from audit_app.models import Event
from rules_app import engine
from rules_app.models import Agent, Conversation, Request

from .answers import Answer, answer
from .case import Case
from .expiry import expire
from .live import Ruling, rule_on
from .locks import acquire, locks_for
from .states import REPLIES, TRANSITIONS, Conflict, Held, Status, holding


def confirm(*, request_id: UUID, caller: str, agreed: bool, conversation_id: str | None = None) -> Answer:
    """Answering again changes nothing and tells what came of it, but for a no before the release."""
    with holding(request_id) as held:
        case = held.case
        if held.status == Status.DRY_RUN or "confirmation" not in case.decision["requires"]:
            raise Conflict("not_held", "This request was never held for confirmation.")
        if conversation_id not in (None, case.conversation["id"]):
            raise Conflict("other_conversation", "This request belongs to another conversation.")
        said = {"answer": "yes" if agreed else "no", "judged_by": "caller", "caller": caller}
        if not agreed and Status.DECLINED in TRANSITIONS.get(held.status, ()):
            held.move(Status.DECLINED)
            held.log(Event.Kind.CONFIRMATION, said)
        elif held.status == Status.AWAITING_CONFIRMATION:
            if "approval" in case.decision["requires"]:
                held.move(Status.AWAITING_APPROVAL)
            else:
                held.move(Status.READY, reply="")
            held.log(Event.Kind.CONFIRMATION, said)
    return release(request_id) if held.status == Status.READY else answer(held.request, held.case)


def release(request_id: UUID) -> Answer:
    """Grant a `ready` request if its instruction still stands. Any other is only reported on."""
    with holding(request_id) as held:
        started = _start(held)
    if held.status == Status.READY and not started:
        expire(Request.objects.filter(locks__key__in=held.case.locks).distinct())
        with holding(request_id) as held:
            started = _start(held)
            if held.status == Status.READY:
                held.case.reply = REPLIES[Status.READY]
                held.log(Event.Kind.RELEASE, {"result": "waiting"})
    if not started:
        return answer(held.request, held.case)

    ruling, objection = _decide_again(held.request, held.case)
    with holding(request_id) as held:
        grants = held.status == Status.CHECKING and not objection
        if held.status == Status.CHECKING:
            _finish(held, ruling, objection)
    return answer(held.request, held.case, grants=grants)


def _start(held: Held) -> bool:
    if held.status != Status.READY or not acquire(held):
        return False
    held.move(Status.CHECKING)
    return True


def _decide_again(request: Request, case: Case) -> tuple[Ruling | None, str]:
    """The new ruling, and what in it differs from the stored instruction."""
    agent = Agent.objects.select_related("live").get(pk=request.agent_id)
    conversation = request.conversation
    state = case.conversation | {"stage": conversation.stage or None}
    try:
        ruling = rule_on(
            agent, conversation, intent=case.intent, entities=case.entities, context=case.context, state=state
        )
    except engine.InvalidInput as error:
        return None, f"the live version no longer accepts its {error.field}"
    decision, stored = ruling.evaluation.decision, case.decision
    differences = {
        "state could not be read": decision.reason == "state_unavailable",
        "a precheck failed": decision.reason == "precheck_failed",
        "the table now decides otherwise": not ruling.action or decision.action != stored["action"],
        "its parameters have changed": decision.params != stored["params"],
        "a value that was shown has changed": ruling.evaluation.shown != case.shown,
        "the action now goes elsewhere": (ruling.tool, ruling.run) != (case.tool, case.run),
        "it has a new requirement": not set(decision.requires) <= set(stored["requires"]),
        "it now needs other locks": not locks_for(conversation, agent, ruling.evaluation).keys()
        <= case.locks.keys(),
    }
    return ruling, next((why for why, differs in differences.items() if differs), "")


def _finish(held: Held, ruling: Ruling | None, objection: str) -> None:
    if ruling is None:
        held.move(Status.STALE)
        held.log(Event.Kind.RELEASE, {"result": "stale", "objection": objection})
        return
    evaluation = ruling.evaluation
    held.case.also_mask(ruling.mask)
    if objection:
        explains = evaluation.decision.reason in ("refused", "precheck_failed", "state_unavailable")
        held.move(Status.STALE, reply=evaluation.reply if explains else None)
    else:
        held.case.facts = evaluation.facts.field_values()
        held.case.effect |= bool(ruling.action and ruling.action.effect)
        held.move(Status.GRANTED)
        if evaluation.stage:
            Conversation.objects.filter(pk=held.request.conversation_id).update(stage=evaluation.stage)
    held.log(
        Event.Kind.RELEASE, ruling.ours() | {"result": held.status, "objection": objection}, ruling.theirs()
    )
