"""Confirming a hold, and releasing it: taking its locks, deciding again on fresh state, granting once."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.utils import timezone

from audit_app import sql
from audit_app.models import Event
from audit_app.recording.masks import EventParts
from rules_app import engine, stopping, waits
from rules_app.language.consent.offers import Named
from rules_app.models import Agent, Conversation, Request
from rules_app.store.versions import rulebook_of

from .answers import Answer, answer
from .case import Case
from .commit import find_conversation
from .controls import (
    MOST_DECISIONS,
    RUN_ENDED,
    VERSION_CHANGED,
    halt_for,
    halt_while_observing,
    version_if_any,
)
from .customers import identified_in
from .execution import begin_attempt, finish_attempt
from .identity import is_same_customer
from .instructions import Data
from .keys import locks_for
from .live import LiveRuling, rule_on
from .locks import acquire, keys_of
from .observation import actions_behind
from .plan import status_when_confirmed
from .replies import REPLIES, words_when_stale
from .states import TRANSITIONS, Conflict, LockedRequest, Status, expire, holding
from .tool_lookups import NEEDS_LOOKUPS, LookupsNeeded, ToolResults

# How long a caller waits for another action to free its locks, where the console runs the action.
PATIENCE_SECONDS = 3.0


@dataclass(frozen=True)
class Reply:
    """A customer's answer. If it has a `message`, code judged that; otherwise the caller reported it.

    `question` is what the assistant had asked, if that is known, and `named` is how it named each value.
    """

    verdict: str
    message: str | None = None
    context: dict[str, Any] = field(default_factory=dict)
    question: str = ""
    named: Sequence[Named] = ()
    is_own_question: bool = False
    is_on_page: bool = False


def confirm(*, request_id: UUID, caller: str, reply: Reply, conversation_id: str | None = None) -> Answer:
    """Apply the customer's answer to a hold.

    A second answer only returns the request as it stands, except that a no still declines a request
    that has not been released.
    """
    with holding(request_id) as locked:
        case = locked.case
        withdraws = reply.verdict == "no" and case.decision["outcome"] in ("execute", "hold")
        if locked.status == Status.DRY_RUN or not (withdraws or "confirmation" in case.decision["requires"]):
            raise Conflict("not_held", "This request was never held for confirmation.")
        if conversation_id not in (None, case.call.conversation["id"]):
            raise Conflict("other_conversation", "This request belongs to another conversation.")
        if reply.verdict == "no" and locked.status == Status.CHECKING and case.progress.check:
            locked.move(Status.READY)
        declines = reply.verdict == "no" and Status.DECLINED in TRANSITIONS.get(locked.status, ())
        if declines or locked.status == Status.AWAITING_CONFIRMATION:
            apply_reply(locked, reply, caller)
    if locked.status in (Status.READY, Status.CHECKING) and reply.verdict == "yes":
        return release(request_id)
    return answer(locked.request, case)


def apply_reply(locked: LockedRequest, reply: Reply, caller: str) -> None:
    """Take in and record an answer to a request that is open to it. A yes grants nothing yet."""
    case = locked.case
    case.call = replace(case.call, context=case.call.context | reply.context)
    if reply.verdict == "no":
        locked.move(Status.DECLINED)
    elif reply.verdict == "yes":
        case.consent.question, case.consent.confirmation = case.progress.reply, reply.message or ""
        status = status_when_confirmed(case.instruction)
        locked.move(status, reply="" if status == Status.READY else None)
    judged_by = "page" if reply.is_on_page else "caller" if reply.message is None else "code"
    judged = {"answer": reply.verdict, "judged_by": judged_by, "caller": caller}
    locked.log(
        Event.Kind.CONFIRMATION, EventParts(judged, {"message": reply.message}) | _asked(reply, locked)
    )


def _asked(reply: Reply, locked: LockedRequest) -> EventParts:
    """The question, for the record. Its words for a value go under the field's name, which may mask them."""
    if not reply.question:
        return EventParts()
    fields = {rename["as"]: name for name, rename in locked.case.instruction.naming.items()}
    named: dict[str, list[list[Any]]] = {}
    for one in reply.named:
        named.setdefault(fields.get(one.field, one.field), []).append([one.value, one.words])
    own = {"own_question": True} if reply.is_own_question else {}
    return EventParts(own, {"question": reply.question, "named": named})


def drop(*, request_id: UUID, caller: str) -> None:
    """Decline a hold that the customer did not answer. Their message is in the next request's record."""
    with holding(request_id) as locked:
        if locked.status == Status.AWAITING_CONFIRMATION:
            _decline(locked, "moved_on", caller, reply="")


def call_off(*, request_id: UUID, caller: str) -> None:
    """Decline a request whose run has ended, unless it is too late."""
    with holding(request_id) as locked:
        if Status.DECLINED in TRANSITIONS.get(locked.status, ()):
            _decline(locked, "run_ended", caller)


def _decline(locked: LockedRequest, why: str, caller: str, reply: str | None = None) -> None:
    locked.move(Status.DECLINED, reply)
    locked.log(Event.Kind.CONFIRMATION, EventParts({"answer": why, "judged_by": "code", "caller": caller}))


@stopping.uninterrupted()
def carry_out(begun: LockedRequest) -> Answer:
    """Send an action that was granted to the console and, in a sequence, go on to the next step."""
    result = finish_attempt(begun)
    return release(begun.request.pk) if result["status"] == Status.READY else result


def require_same_customer(request: Request, agent: Agent, conversation_id: str) -> None:
    """An identified customer's request goes on in another conversation only if that has identified them."""
    own, here = request.conversation, find_conversation(agent, conversation_id)
    if own is None or own.pk == here.pk or not own.customer or request.status == Status.EXPIRED:
        return
    if here.customer:
        if not is_same_customer(identified_in(own), identified_in(here)):
            raise Conflict("other_customer", "This request belongs to another customer.")
    elif rulebook_of(version_if_any(agent, conversation_id)).catalog.can_identify:
        raise Conflict("unidentified", "This conversation has not identified the request's customer.")


def release(
    request_id: UUID,
    patience: float = PATIENCE_SECONDS,
    *,
    check: str = "",
    lookups: Mapping[str, Data] | None = None,
) -> Answer:
    """Grant a `ready` request if its instruction still stands. Any other request is returned as it is.

    If its caller must run lookups for that, it keeps its locks, and the answer names them with a `check`.
    Their results, `lookups`, count only with that `check`, which nobody knew before the locks were taken.
    """
    locked, started = _take_locks(request_id)
    give_up = time.monotonic() + patience
    while locked.status == Status.READY and locked.case.instruction.by_console and time.monotonic() < give_up:
        waits.sleep(0.05)
        locked, started = _take_locks(request_id)
    progress = locked.case.progress
    if not (started or (locked.status == Status.CHECKING and progress.check)):
        return answer(locked.request, locked.case)

    results = ToolResults(lookups if lookups and check and check == progress.check else {})
    try:
        if locked.request.observed:
            locked, grants = _let_through_again(locked)
        else:
            locked, grants = _check_and_grant(locked, None if progress.tool_calls is None else results)
    except LookupsNeeded as needed:
        return _ask_caller(locked, needed, is_first=not results.by_id)
    if grants and locked.case.instruction.by_console:
        return carry_out(locked)
    return answer(locked.request, locked.case, grants=grants)


def _ask_caller(checked: LockedRequest, needed: LookupsNeeded, *, is_first: bool) -> Answer:
    """Name the lookups that a second check waits for.

    Its first round also names those that the decision needed, so that one round is usually enough.
    """
    with holding(checked.request.pk) as locked:
        request, case = locked.request, locked.case
        if not _is_same_check(locked, checked):
            return answer(request, case)
        if not case.progress.check:
            case.progress.check = secrets.token_urlsafe(16)
            locked.save()
    is_as_decided = is_first and not case.later_step and needed.version == request.version_id
    again = case.progress.tool_calls if is_as_decided else None
    calls = {call["id"]: call for call in (*(again or ()), *needed.calls)}
    asks = {"status": NEEDS_LOOKUPS, "lookups": list(calls.values()), "check": case.progress.check}
    return answer(request, case) | asks


def _is_same_check(now: LockedRequest, before: LockedRequest) -> bool:
    """Whether a check still goes on. Another caller may have ended it, and begun that of the next step."""
    return now.status == Status.CHECKING and now.case.progress.check == before.case.progress.check


def release_when_free(request_id: str) -> float | None:
    """The job that releases a `ready` request which the console is to run, once its locks are free."""
    return 1 if release(UUID(request_id), patience=0)["status"] == Status.READY else None


def _take_locks(request_id: UUID) -> tuple[LockedRequest, bool]:
    """Also returns whether it got them. If not at first, it expires any overdue holder and tries again."""
    for last in (False, True):
        with holding(request_id) as locked:
            if locked.status != Status.READY:
                break
            if acquire(locked):
                locked.case.progress.check = ""
                locked.move(Status.CHECKING)
                return locked, True
            if last and locked.case.progress.reply != REPLIES[Status.READY]:
                locked.case.progress.reply = REPLIES[Status.READY]
                locked.save()
                locked.log(Event.Kind.RELEASE, EventParts({"result": "waiting"}))
        if not last:
            expire(Request.objects.filter(locks__key__in=keys_of(locked.case)).distinct())
    return locked, False


def _check_and_grant(locked: LockedRequest, results: ToolResults | None) -> tuple[LockedRequest, bool]:
    """Also returns whether it was granted. A version that goes live during the check decides again."""
    for tries_left in reversed(range(MOST_DECISIONS)):
        ruling, objection = decide_again(locked.request, locked.case, results)
        agent, checked = locked.request.agent, locked
        with holding(locked.request.pk) as locked:
            if not _is_same_check(locked, checked):
                return locked, False
            if ruling and ruling.action and not objection:
                conversation_id, run_id = locked.case.call.conversation["id"], locked.request.run_id
                halt = halt_for(agent, conversation_id, ruling.version, ruling.action, run_id)
                if halt is VERSION_CHANGED:
                    if tries_left:
                        continue
                    objection = "the version kept changing"
                elif halt is RUN_ENDED:
                    objection = "its run has ended"
                else:
                    ruling = ruling.halted(halt) if halt else ruling
                    objection = locked.case.objection(ruling.evaluation)
            _finish(locked, ruling, objection)
            break
    return locked, not objection


def _let_through_again(locked: LockedRequest) -> tuple[LockedRequest, bool]:
    """Grant an observed call that was interrupted, unless it is now paused or the agent enforces."""
    with holding(locked.request.pk) as locked:
        if locked.status != Status.CHECKING:
            return locked, False
        request, tool = locked.request, locked.case.instruction.tool or ""
        halt = halt_while_observing(request.agent, actions_behind(rulebook_of(request.version), tool))
        objection = (
            ("its action is paused" if halt.reason == "paused" else "the agent now enforces") if halt else ""
        )
        locked.move(Status.STALE if halt else Status.GRANTED)
        locked.log(Event.Kind.RELEASE, EventParts({"result": locked.status, "objection": objection}))
    return locked, not halt


def decide_again(
    request: Request, case: Case, tool_results: ToolResults | None = None
) -> tuple[LiveRuling | None, str]:
    """A new ruling on fresh state, and why the stored instruction may no longer run, if it may not."""
    agent = request.agent = sql.select(Agent, "live", id=request.agent_id)[0]
    conversation, call = request.conversation, case.call
    if conversation.handed_off_at and conversation.handed_off_by != request.pk:
        return None, "its conversation has been handed to staff"
    state = call.conversation | {"stage": conversation.stage or None}
    situation = engine.Situation(
        call.intent,
        call.entities,
        call.context,
        conversation=state,
        dropped=call.dropped,
        language=call.language,
    )
    try:
        ruling = rule_on(request, situation, call.run_step, case.later_step, tool_results=tool_results)
    except engine.InvalidInput as error:
        return None, f"the live version no longer accepts its {error.field}"
    needed = locks_for(agent.pk, call.conversation["id"], ruling.evaluation)
    has_locks = needed.keys() <= case.instruction.locks.keys()
    return ruling, case.objection(ruling.evaluation) or ("" if has_locks else "it now needs other locks")


def _finish(locked: LockedRequest, ruling: LiveRuling | None, objection: str) -> None:
    """End the second check: grant the request, or make it stale."""
    if ruling is None:
        locked.move(Status.STALE)
        locked.log(Event.Kind.RELEASE, EventParts({"result": "stale", "objection": objection}))
        return
    case, evaluation = locked.case, ruling.evaluation
    case.also_mask(ruling.mask)
    if objection or ruling.action is None:
        locked.move(Status.STALE, reply=words_when_stale(evaluation))
    else:
        case.passed_check(evaluation)
        locked.move(Status.GRANTED)
        changes: dict[str, Any] = {"stage": evaluation.stage} if evaluation.stage else {}
        if ruling.action.spec.hands_off:
            changes |= {"handed_off_at": timezone.now(), "handed_off_by": locked.request.pk}
        if changes:
            Conversation.objects.filter(pk=locked.request.conversation_id).update(**changes)
    result = {"result": "stale" if objection else locked.status, "objection": objection}
    locked.log(Event.Kind.RELEASE, ruling.event_parts() | EventParts(result))
    if locked.status == Status.GRANTED and case.instruction.by_console:
        begin_attempt(locked)
