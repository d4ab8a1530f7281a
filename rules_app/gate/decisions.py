"""Taking one live call through the pipeline. Its decision is committed before anything is granted or run."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from uuid import UUID

from audit_app import sql
from audit_app.recording.masks import EventParts, Mask
from rules_app import engine
from rules_app.models import Agent, Conversation, Request, Run, Version
from rules_app.store.versions import rulebook_of

from .added_arguments import marking_added
from .answers import Answer, answer
from .commit import Halted, commit, find_conversation
from .controls import (
    MOST_DECISIONS,
    NOW_ENFORCING,
    VERSION_CHANGED,
    NoLongerObserving,
    version_for,
    version_if_any,
)
from .customers import context_in
from .holds import carry_out, release
from .idempotency import Claim
from .late_masks import given_earlier
from .live import LiveRuling, rule_on
from .observation import Evaluate, Proposed, let_through, plan_unenforced, stopped_anyway
from .own_questions import Veto, apply_own_question
from .plan import Circumstances, Plan, Runner, plan_call, plan_halt, plan_reply
from .screen import Proposal
from .states import LockedRequest, Status
from .tool_lookups import ToolResults, why_unread
from .versions.shadow import Shadowed, shadow_of, shadow_of_observed


@dataclass(frozen=True)
class Call:
    """Who is calling the gate, and how. `parts` are added to the decision's event, and `mask` to its mask.

    `observed` is set if the call is to be let through as proposed, whatever the table decides.
    `is_unreadable` is set in its place if the call's arguments cannot be read, so that it is refused.
    `tool_results` is set if the caller can run lookups through the agent's own tools.
    `claim` is set if the call's idempotency key is still to be taken: call `take_claim` before any write but
    the decision's commit. `explain` adds to a decision's answer, before that is stored under the key.
    `already_read` is its conversation's row, if that was read together with the key.
    """

    agent: Agent
    caller: str
    request_id: UUID
    conversation_id: str
    context: dict[str, Any]
    runner: Runner = "caller"
    requester: str | None = None
    run: Run | None = None
    run_step: int = 0
    dry_run: bool = False
    trace: bool = False
    veto: Veto | None = None
    observed: Proposed | None = None
    is_unreadable: bool = False
    tool_results: ToolResults | None = None
    claim: Claim | None = None
    already_read: Conversation | None = None
    explain: Callable[[Answer], Answer] = dict
    parts: EventParts = field(default_factory=EventParts)
    mask: Mask = field(default_factory=Mask)
    arrived: float = field(default_factory=time.monotonic)

    @property
    def conversation(self) -> Conversation:
        return self.already_read or find_conversation(self.agent, self.conversation_id)

    @property
    def version(self) -> Version:
        return version_for(self.agent, self.conversation_id)

    @property
    def version_if_any(self) -> Version | None:
        """Only a call that is observed, or that would be if it could be read, can do without a version."""
        may_lack_one = self.observed or self.is_unreadable
        return version_if_any(self.agent, self.conversation_id) if may_lack_one else self.version

    @property
    def rulebook(self) -> engine.Rulebook:
        return rulebook_of(self.version_if_any)

    def take_claim(self) -> None:
        if self.claim:
            self.claim.take()

    def recording(self, parts: EventParts) -> "Call":
        """The same call, with more for its event."""
        return replace(self, parts=self.parts | parts)


def decide_call(call: Call, proposal: Proposal, *, tries: int = MOST_DECISIONS) -> Answer:
    """Decide a call and, if the console is to run its action now, run it.

    Raises `engine.InvalidInput` for a context value of the wrong type, and `LookupsNeeded`. Nothing has then
    been stored.
    """
    conversation = call.conversation
    request, circumstances = _new_request(call, conversation), _circumstances(call, conversation)
    plan, evaluate = _plan(call, proposal, request, circumstances)
    shadow = None
    if isinstance(plan.ruling, LiveRuling) and not call.dry_run:
        shadow = shadow_of(call.agent, conversation, plan.ruling, proposal.confidence)
    elif (
        call.observed
        and request.version_id == call.agent.live_id
        and not (call.run or circumstances.handed_off)
    ):
        situation = engine.Situation(context=circumstances.context, conversation=circumstances.conversation)
        shadow = shadow_of_observed(call.agent, conversation, call.observed, situation)
    if call.observed:
        return _observe(call, conversation, circumstances, plan, evaluate, shadow)
    try:
        return _commit_and_carry_on(call, request, plan, shadow)
    except Halted as halted:
        halt = halted.halt
    if halt is VERSION_CHANGED and tries > 1:
        call.agent.refresh_from_db()
        return decide_call(replace(call, already_read=None), proposal, tries=tries - 1)
    plan = plan_halt(plan, halt, circumstances)
    return _commit_and_carry_on(call, _new_request(call, conversation), plan, shadow)


def _commit_and_carry_on(call: Call, request: Request, plan: Plan, shadow: Shadowed | None) -> Answer:
    """Commit an enforced plan, and do what follows at once. Only the commit can raise `Halted`."""
    detail = plan.refusal or (
        why_unread(plan.ruling.evaluation) if plan.ruling and not call.tool_results else ""
    )

    def completed(result: Answer) -> Answer:
        return _completed(call, plan, result | {"detail": detail} if detail else result)

    store = partial(commit, request, plan, _event_parts(call), shadow, claim=call.claim)
    if plan.status == Status.READY:
        store()
        return completed(release(call.request_id))
    if plan.status == Status.GRANTED and plan.instruction.by_console:
        return completed(carry_out(store()))
    if plan.own_question:
        return completed(apply_own_question(store(), plan.own_question, call.caller, call.veto))
    return _commit_and_answer(call, request, plan, shadow, completed)


def _commit_and_answer(
    call: Call, request: Request, plan: Plan, shadow: Shadowed | None, completed: Callable[[Answer], Answer]
) -> Answer:
    """Commit a plan that leaves nothing to do, so that its answer can be stored in the same transaction."""

    def answer_of(locked: LockedRequest) -> Answer:
        return completed(answer(locked.request, locked.case, grants=True))

    locked = commit(request, plan, _event_parts(call), shadow, claim=call.claim, answer_of=answer_of)
    return (call.claim and call.claim.answer) or answer_of(locked)


def _completed(call: Call, traced: Plan, result: Answer) -> Answer:
    if call.trace and traced.ruling:
        result["decision"]["trace"] = traced.ruling.evaluation.decision.trace
    return call.explain(result)


def with_all_lookups(call: Call, proposal: Proposal) -> Call:
    """For a caller that stores something before it decides: raises `LookupsNeeded` now, and not later."""
    if not call.tool_results:
        return call
    if any(lookup.is_only_by_tool for lookup in call.rulebook.catalog.lookups.values()):
        conversation = call.conversation
        request, circumstances = _new_request(call, conversation), _circumstances(call, conversation)
        plan, evaluate = _plan(call, proposal, request, circumstances)
        if call.observed:
            let_through(plan, call.rulebook, call.observed, evaluate)
    return replace(call, tool_results=replace(call.tool_results, are_final=True))


def _plan(
    call: Call, proposal: Proposal, request: Request, circumstances: Circumstances
) -> tuple[Plan, Evaluate | None]:
    """The plan that enforcing would commit, and what evaluated it, if there is a version."""
    on_live_state = partial(
        rule_on, request, run_step=call.run_step, trace=call.trace, tool_results=call.tool_results
    )
    if call.observed or request.version is None:
        evaluate = on_live_state if request.version else None
        return plan_unenforced(call.rulebook, proposal, circumstances, evaluate), evaluate
    return plan_call(call.rulebook, proposal, circumstances, on_live_state), on_live_state


def reply_without_table(
    call: Call, decision: engine.Decision, words: str, explanation: str, proposal: Proposal
) -> Answer:
    """Record a request that is not put to the table, such as one that was not understood well enough."""
    conversation = call.conversation
    circumstances = _circumstances(call, conversation)
    plan = plan_reply(call.rulebook, proposal, circumstances, decision, words, explanation)
    if call.observed:
        return _observe(call, conversation, circumstances, plan)
    locked = commit(_new_request(call, conversation), plan, _event_parts(call), claim=call.claim)
    return answer(locked.request, locked.case)


def _observe(
    call: Call,
    conversation: Conversation,
    circumstances: Circumstances,
    enforced: Plan,
    evaluate: Evaluate | None = None,
    shadow: Shadowed | None = None,
) -> Answer:
    """Record the `enforced` plan, and grant the call as it was proposed unless a pause stops it."""
    assert call.observed is not None
    plan = marking_added(let_through(enforced, call.rulebook, call.observed, evaluate), call.rulebook)
    completed = partial(_completed, call, enforced)
    try:
        return _commit_and_answer(call, _new_request(call, conversation), plan, shadow, completed)
    except Halted as halted:
        if halted.halt is NOW_ENFORCING:
            raise NoLongerObserving from None
        plan = stopped_anyway(enforced, halted.halt, circumstances)
    return _commit_and_answer(call, _new_request(call, conversation), plan, shadow, completed)


def _circumstances(call: Call, conversation: Conversation) -> Circumstances:
    state = {
        "id": call.conversation_id,
        "turns": conversation.turns,
        "last_intent": conversation.last_intent or None,
        "stage": conversation.stage or None,
    }
    catalog = call.rulebook.catalog
    context = context_in(conversation, catalog, call.context)
    earlier = given_earlier(catalog, conversation, context, observed=bool(call.observed))
    return Circumstances(
        state,
        context,
        handed_off=bool(conversation.handed_off_at),
        agent_id=call.agent.pk,
        runner=call.runner,
        requester=call.requester,
        run_step=call.run_step,
        dry_run=call.dry_run,
        mask=Mask.joined(earlier, call.mask) if earlier else call.mask,
    )


def _new_request(call: Call, conversation: Conversation) -> Request:
    return sql.new(
        Request,
        id=call.request_id,
        agent=call.agent,
        version=call.version_if_any,
        conversation=conversation,
        run=call.run,
    )


def _event_parts(call: Call) -> EventParts:
    """What the decision's event says of the caller, the canary, the run and the time taken."""
    about = {"caller": call.caller, "total_milliseconds": round(1000 * (time.monotonic() - call.arrived))}
    if (canary := call.agent.canary) and not call.dry_run:
        about |= {"trial": canary.pk, "canary": canary.version_id == call.version.pk}
    if call.run:
        about |= {"run_id": str(call.run.pk), "run_step": call.run_step}
    return call.parts | EventParts(about)
