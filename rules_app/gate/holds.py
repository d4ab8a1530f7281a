"""Confirming a held request, and releasing it: locked, decided again on fresh state, granted once."""

import time
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from audit_app import sql
from audit_app.models import Event
from rules_app import engine, waits
from rules_app.models import Agent, Conversation, Request

from .answers import Answer, answer
from .case import Case
from .execution import begin_attempt, finish_attempt
from .instructions import objection_to, objection_to_step, words_when_stale
from .live import Ruling, rule_on
from .locks import acquire, keys_of, locks_for
from .pauses import MOST_DECISIONS, has_changed, is_outdated, unless_paused
from .run_state import is_over
from .states import REPLIES, TRANSITIONS, Conflict, LockedRequest, Status, expire, holding

# How long a caller is kept waiting for another action on the same values, where the console runs both.
PATIENCE_SECONDS = 3.0


@dataclass(frozen=True)
class Reply:
    """A customer's answer. With a `message`, code judged it; otherwise it is the caller's word."""

    verdict: str
    message: str | None = None
    context: dict[str, Any] = field(default_factory=dict)


def confirm(*, request_id: UUID, caller: str, reply: Reply, conversation_id: str | None = None) -> Answer:
    """Answering again changes nothing and tells what came of it, but for a no before the release."""
    with holding(request_id) as locked:
        case = locked.case
        withdraws = reply.verdict == "no" and case.decision["outcome"] in ("execute", "hold")
        if locked.status == Status.DRY_RUN or not (withdraws or "confirmation" in case.decision["requires"]):
            raise Conflict("not_held", "This request was never held for confirmation.")
        if conversation_id not in (None, case.conversation["id"]):
            raise Conflict("other_conversation", "This request belongs to another conversation.")
        declines = reply.verdict == "no" and Status.DECLINED in TRANSITIONS.get(locked.status, ())
        if declines or locked.status == Status.AWAITING_CONFIRMATION:
            case.context |= reply.context
            if declines:
                locked.move(Status.DECLINED)
            elif reply.verdict == "yes":
                case.question, case.confirmation = case.reply, reply.message or ""
                staff = "approval" in case.decision["requires"]
                locked.move(Status.AWAITING_APPROVAL if staff else Status.READY, reply=None if staff else "")
            said = {"answer": reply.verdict, "judged_by": "caller" if reply.message is None else "code"}
            locked.log(Event.Kind.CONFIRMATION, said | {"caller": caller}, {"message": reply.message})
    return (
        release(request_id)
        if locked.status == Status.READY and reply.verdict == "yes"
        else answer(locked.request, case)
    )


def drop(*, request_id: UUID, caller: str) -> None:
    """The customer went on without answering. What they said is in the next request's record."""
    with holding(request_id) as locked:
        if locked.status == Status.AWAITING_CONFIRMATION:
            locked.move(Status.DECLINED, reply="")
            locked.log(Event.Kind.CONFIRMATION, {"answer": "moved_on", "judged_by": "code", "caller": caller})


def call_off(*, request_id: UUID, caller: str) -> None:
    """Its run has ended."""
    with holding(request_id) as locked:
        if Status.DECLINED in TRANSITIONS.get(locked.status, ()):
            locked.move(Status.DECLINED)
            locked.log(
                Event.Kind.CONFIRMATION, {"answer": "run_ended", "judged_by": "code", "caller": caller}
            )


def carry_out(begun: LockedRequest) -> Answer:
    """Send what was granted to the console and, in a sequence, go on to the next step."""
    result = finish_attempt(begun)
    return release(begun.request.pk) if result["status"] == Status.READY else result


def release(request_id: UUID, patience: float = PATIENCE_SECONDS) -> Answer:
    """Grant a `ready` request if its instruction still stands. Any other is only reported on."""
    held, started = _start(request_id)
    give_up = time.monotonic() + patience
    while held.status == Status.READY and held.case.by_console and time.monotonic() < give_up:
        waits.sleep(0.05)
        held, started = _start(request_id)
    if not started:
        return answer(held.request, held.case)

    held, grants = _check_and_grant(held)
    if grants and held.case.by_console:
        return carry_out(held)
    return answer(held.request, held.case, grants=grants)


def _check_and_grant(locked: LockedRequest) -> tuple[LockedRequest, bool]:
    """If another version goes live while state is being read, that version decides once more."""
    for tries_left in reversed(range(MOST_DECISIONS)):
        ruling, objection = decide_again(locked.request, locked.case)
        agent = locked.request.agent
        with holding(locked.request.pk) as locked:
            request, case = locked.request, locked.case
            if locked.status != Status.CHECKING:
                return locked, False
            if ruling and not objection and has_changed(agent):
                if is_outdated(agent, case.conversation["id"], ruling):
                    if tries_left:
                        continue
                    objection = "the version kept changing"
                else:
                    ruling = unless_paused(agent, ruling)
            if ruling and not objection:
                objection = "its run has ended" if is_over(request.run_id) else _objection(case, ruling)
            _finish(locked, ruling, objection)
            break
    return locked, not objection


def release_when_free(request_id: str) -> float | None:
    """The job behind every `ready` request that the console is to run."""
    return 1 if release(UUID(request_id), patience=0)["status"] == Status.READY else None


def _start(request_id: UUID) -> tuple[LockedRequest, bool]:
    """Take the request's locks. If they are taken, expire any holder that is overdue and try once more."""
    for last in (False, True):
        with holding(request_id) as locked:
            if locked.status != Status.READY:
                break
            if acquire(locked):
                locked.move(Status.CHECKING)
                return locked, True
            if last and locked.case.reply != REPLIES[Status.READY]:
                locked.case.reply = REPLIES[Status.READY]
                locked.save()
                locked.log(Event.Kind.RELEASE, {"result": "waiting"})
        if not last:
            expire(Request.objects.filter(locks__key__in=keys_of(locked.case)).distinct())
    return locked, False


def decide_again(request: Request, case: Case) -> tuple[Ruling | None, str]:
    """The new ruling, and what in it differs from the stored instruction."""
    agent = request.agent = sql.select(Agent, "live", id=request.agent_id)[0]
    conversation = request.conversation
    if conversation.handed_off_at:
        return None, "its conversation has been handed to staff"
    state = case.conversation | {"stage": conversation.stage or None}
    situation = engine.Situation(
        case.intent, case.entities, case.context, conversation=state, dropped=case.dropped
    )
    try:
        ruling = rule_on(request, case, situation)
    except engine.InvalidInput as error:
        return None, f"the live version no longer accepts its {error.field}"
    locked = locks_for(conversation, agent, ruling.evaluation).keys() <= case.locks.keys()
    return ruling, _objection(case, ruling) or ("" if locked else "it now needs other locks")


def _objection(case: Case, ruling: Ruling) -> str:
    return (
        objection_to_step(case, ruling.evaluation)
        if case.done
        else objection_to(vars(case), ruling.evaluation)
    )


def _finish(locked: LockedRequest, ruling: Ruling | None, objection: str) -> None:
    if ruling is None:
        locked.move(Status.STALE)
        locked.log(Event.Kind.RELEASE, {"result": "stale", "objection": objection})
        return
    case, evaluation = locked.case, ruling.evaluation
    case.also_mask(ruling.mask)
    if objection or ruling.action is None:
        locked.move(Status.STALE, reply=words_when_stale(evaluation))
    else:
        case.facts = (case.facts if case.done else {}) | evaluation.facts.field_values()
        case.effect |= ruling.action.effect
        case.idempotent &= ruling.action.spec.idempotent
        locked.move(Status.GRANTED)
        if evaluation.stage:
            Conversation.objects.filter(pk=locked.request.conversation_id).update(stage=evaluation.stage)
    result = {"result": "stale" if objection else locked.status, "objection": objection}
    locked.log(Event.Kind.RELEASE, ruling.ours() | result, ruling.theirs())
    if locked.status == Status.GRANTED and case.by_console:
        begin_attempt(locked)
