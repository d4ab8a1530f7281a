"""The third stage: turning a decision into a status, a reply, locks and an event. It stores nothing.

The gate commits a plan and the simulator shows one, so the two cannot disagree.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from audit_app.recording.masks import EventParts, Mask
from rules_app import engine, language
from rules_app.statuses import Status

from .consent import OwnQuestion, judge_own_question, labels_for, offer_of
from .evaluate import Halt, Ruling
from .instructions import Instruction
from .keys import locks_for
from .replies import HANDED_OFF, REFUSED, REPLIES
from .screen import Proposal, ScreenedCall, requesters_in, screen
from .sensitive import mask_for, merged

# Who runs the action. With `either`, the console does if it can. `unattended` is like `either`, but no
# caller is there to take a grant, so a caller can only claim what staff have approved.
Runner = Literal["caller", "console", "either", "unattended"]


@dataclass(frozen=True)
class Circumstances:
    """What a plan depends on, besides the rulebook, the proposal and live state.

    `conversation` is the rulebook's variable of that name. `mask` has the values already known to be
    sensitive.
    """

    conversation: Mapping[str, Any]
    context: Mapping[str, Any]
    handed_off: bool = False
    agent_id: int = 0
    runner: Runner = "caller"
    requester: str | None = None
    run_step: int = 0
    dry_run: bool = False
    mask: Mask = field(default_factory=Mask)


@dataclass(frozen=True)
class Plan:
    """All that one call leads to, before any of it is stored or run.

    `ruling` is None if the call never reached the table. `refusal` says why screening refused it.
    A hold for confirmation has the verdict on the agent's `own_question`, if the rulebook lets that count.
    `customer` is the subject of an observed call, which runs even if the table never read who they are.
    """

    call: ScreenedCall
    instruction: Instruction
    status: Status
    reply: str
    event: EventParts
    mask: Mask
    facts: Mapping[str, Any] = field(default_factory=dict)
    ruling: Ruling | None = None
    refusal: str = ""
    own_question: OwnQuestion | None = None
    customer: Any = None

    @property
    def action(self) -> engine.Action | None:
        """The action that is to be held or run."""
        return self.ruling.action if self.ruling else None

    @property
    def subject(self) -> Any:
        if self.customer is not None:
            return self.customer
        return self.facts.get(self.ruling.rulebook.catalog.subject or "") if self.ruling else None

    @property
    def counts_as_turn(self) -> bool:
        return self.ruling is not None and self.status != Status.DRY_RUN

    @property
    def stage(self) -> str:
        """The stage that the conversation enters now. An action that has to wait sets it when granted."""
        at_once = self.status in (Status.REPLIED, Status.GRANTED)
        return self.ruling.evaluation.stage if self.ruling and at_once else ""

    @property
    def hands_off(self) -> bool:
        return self.counts_as_turn and self.instruction.decision["action"] == "ACT_HANDOFF"

    @property
    def conversation_after(self) -> dict[str, Any]:
        """The rulebook's `conversation` as committing this plan would leave it."""
        before = self.call.conversation
        if not self.counts_as_turn:
            return dict(before)
        stage = self.stage or before["stage"]
        return before | {"turns": before["turns"] + 1, "last_intent": self.call.intent, "stage": stage}


def plan_call(
    rulebook: engine.Rulebook,
    proposal: Proposal,
    circumstances: Circumstances,
    evaluate: Callable[[engine.Situation], Ruling],
) -> Plan:
    """Screen, evaluate and plan a call. `evaluate` supplies the clock and live state."""
    proposal = screen(proposal, rulebook)
    if circumstances.handed_off:
        explanation = "Staff have taken over this conversation, so the agent does nothing."
        return plan_reply(rulebook, proposal, circumstances, _reply("handed_off"), HANDED_OFF, explanation)
    if proposal.refusal:
        return plan_refusal(rulebook, proposal, circumstances)
    call, mask = _screened(rulebook.catalog, proposal, circumstances)
    situation = engine.Situation(
        call.intent,
        call.entities,
        circumstances.context,
        conversation=call.conversation,
        dropped=call.dropped,
        confirm_effects=proposal.confirm_effects,
        inferred=proposal.inferred,
        language=call.language,
    )
    plan = _plan_ruling(call, mask, evaluate(situation), circumstances)
    return (
        _with_consent(plan, proposal)
        if plan.status == Status.AWAITING_CONFIRMATION and proposal.said
        else plan
    )


def _with_consent(plan: Plan, proposal: Proposal) -> Plan:
    """Add what the messages say of consent. The status stays, since the hold is recorded before its yes."""
    assert plan.ruling is not None
    catalog, labels = plan.ruling.rulebook.catalog, labels_for(plan.ruling.evaluation)
    plan = replace(plan, instruction=replace(plan.instruction, labels=labels))
    if proposal.exchange is None or not catalog.settings.own_question_counts:
        return plan
    offer = offer_of(catalog, plan.instruction, plan.call.intent, plan.reply)
    judged = judge_own_question(catalog, plan.instruction, offer, proposal.exchange)
    return replace(plan, own_question=judged)


def plan_reply(
    rulebook: engine.Rulebook,
    proposal: Proposal,
    circumstances: Circumstances,
    decision: engine.Decision,
    reply: str,
    explanation: str,
) -> Plan:
    """Plan a call that is answered without the table, such as a message that was not understood."""
    call, mask = _screened(rulebook.catalog, proposal, circumstances)
    mask = merged(mask, mask_for(rulebook.catalog, call.entities, call.context))
    instruction = Instruction(decision.to_data())
    decided = EventParts(instruction.decision | {"params": {}, "explanation": explanation})
    event = decided | _as_sent(call, rulebook.catalog, {}, declared_intent=False)
    return Plan(call, instruction, _first_status(instruction, circumstances), reply, event, mask)


def plan_refusal(rulebook: engine.Rulebook, proposal: Proposal, circumstances: Circumstances) -> Plan:
    """Plan a call that has a `refusal`, and so is not put to the table."""
    explanation = "The call was refused before any rule was tried."
    plan = plan_reply(rulebook, proposal, circumstances, _reply("refused"), REFUSED, explanation)
    why = EventParts(to_mask={"why": proposal.refusal})
    return replace(plan, event=plan.event | why, refusal=proposal.refusal)


def plan_halt(plan: Plan, halt: Halt, circumstances: Circumstances) -> Plan:
    """The plan for the same call, where `halt` stops its action."""
    assert plan.ruling is not None
    return _plan_ruling(plan.call, plan.mask, plan.ruling.halted(halt), circumstances)


def status_when_confirmed(instruction: Instruction) -> Status:
    """The status of a hold once it needs no confirmation, or has had it."""
    return Status.AWAITING_APPROVAL if "approval" in instruction.decision["requires"] else Status.READY


def _first_status(instruction: Instruction, circumstances: Circumstances) -> Status:
    outcome = instruction.decision["outcome"]
    if circumstances.dry_run:
        return Status.DRY_RUN
    if outcome == "hold":
        confirms = "confirmation" in instruction.decision["requires"]
        return Status.AWAITING_CONFIRMATION if confirms else Status.AWAITING_APPROVAL
    if outcome == "execute":
        # State that was read before the locks were taken may be out of date, so it is read again under them.
        return Status.READY if instruction.locks else Status.GRANTED
    return Status.ASKED if outcome == "ask" else Status.REPLIED


def _plan_ruling(call: ScreenedCall, mask: Mask, ruling: Ruling, circumstances: Circumstances) -> Plan:
    evaluation, catalog = ruling.evaluation, ruling.rulebook.catalog
    instruction, facts = Instruction.of(evaluation), evaluation.facts.field_values()
    if ruling.action:
        by_console = _runs_on_console(instruction, circumstances.runner)
        instruction = replace(
            instruction,
            by_console=by_console,
            run=(by_console and _fault_in_steps(instruction)) or instruction.run,
            locks=locks_for(circumstances.agent_id, call.conversation["id"], evaluation),
        )
    status = _first_status(instruction, circumstances)
    reply = REPLIES[status] if status == Status.AWAITING_APPROVAL else evaluation.reply
    event = ruling.event_parts() | _as_sent(call, catalog, facts, declared_intent=bool(catalog.intents))
    return Plan(call, instruction, status, reply, event, merged(mask, ruling.mask), facts, ruling)


def _runs_on_console(instruction: Instruction, runner: Runner) -> bool:
    if runner in ("caller", "console"):
        return runner == "console"
    unclaimable = runner == "unattended" and "approval" not in instruction.decision["requires"]
    steps = instruction.steps or [instruction.step(1)]
    return all(step.run for step in steps) or not all(step.tool for step in steps) or unclaimable


def _fault_in_steps(instruction: Instruction) -> dict[str, str] | None:
    """If the console could not send some step it sends none: the first step fails with this fault."""
    for step in instruction.steps:
        if fault := step.run.get("fault") if step.run else f"{step.action} has no `run`":
            return {"fault": fault}
    return None


def _screened(
    catalog: engine.Catalog, proposal: Proposal, circumstances: Circumstances
) -> tuple[ScreenedCall, Mask]:
    """The call as its request keeps it, and the sensitive values in its message or known from earlier."""
    call = ScreenedCall(
        proposal.intent,
        proposal.entities,
        {name: value for name, value in circumstances.context.items() if name in catalog.fields},
        dict(circumstances.conversation),
        proposal.message,
        requesters_in(circumstances.context, circumstances.requester),
        proposal.dropped,
        circumstances.run_step,
        language=proposal.language,
    )
    in_message = Mask(values=language.sensitive_matches(catalog, call.message))
    return call, merged(in_message, circumstances.mask)


def _as_sent(
    call: ScreenedCall, catalog: engine.Catalog, facts: Mapping[str, Any], *, declared_intent: bool
) -> EventParts:
    """The call, for the record. An intent is the caller's text, and is masked, unless it is declared."""
    sent = {"conversation": call.conversation["id"], "entities": call.entities, "context": call.context}
    sent |= {"requesters": call.requesters} if call.requesters else {}
    sent |= {} if declared_intent else {"intent": call.intent}
    sent["customer"] = call.subject(catalog, facts)
    return EventParts({"intent": call.intent} if declared_intent else {}, engine.scrub(sent))


def _reply(reason: engine.Reason) -> engine.Decision:
    return engine.Decision(None, "reply", None, {}, [], reason, [])
