"""Replaying a conversation: each tool call is planned as the gate would plan it, and given a verdict.

Each call is judged on what had really happened before it. So a call that the gate would have stopped, but
that ran, still changes state and counts in `history`.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rules_app import engine
from rules_app.gate.consent import OwnQuestion, effect_of, judge_own_question, offer_of
from rules_app.gate.evaluate import Ruling, evaluate
from rules_app.gate.identity import customer_in, is_same_customer
from rules_app.gate.plan import Circumstances, Plan, plan_call
from rules_app.gate.screen import (
    Exchange,
    Proposal,
    from_tool_call,
    texts_in,
    under_field_names,
    with_evidence,
)
from rules_app.language.languages import language_after
from rules_app.statuses import Status

from .calls import RecordedCall, calls_in
from .files import Transcript
from .state import RecordedState
from .verdicts import VERDICTS, Judged, Verdict, actions_of, judge_plan, unsaid_wording

__all__ = ["VERDICTS", "ReplayedCall", "Verdict", "replay"]

Data = dict[str, Any]


@dataclass(frozen=True)
class ReplayedCall:
    """What the gate would have made of one call. `reason` says why, in a sentence that may quote values.

    `rule` is the id of the rule that decided, or that waited for a value. `is_write` is whether the tool has
    an effect. `plan.ruling` is None if the call never reached the table. `given` is all that the table read,
    as a scenario's `given`. Nothing here is masked: `plan.mask` has the sensitive values.

    An `unknown` call has in `unread` the lookups that it needed and the agent had never read. `customer` is
    the subject's value after the call, if it is known.
    """

    conversation: str
    call: RecordedCall
    verdict: Verdict
    rule: str | None
    reason: str
    is_write: bool
    plan: Plan
    given: Data
    unread: tuple[str, ...] = ()
    customer: Any = None


def replay(rulebook: engine.Rulebook, transcript: Transcript) -> list[ReplayedCall]:
    """Every tool call of a conversation, in order. Raises `engine.InvalidInput` for a bad `context`."""
    conversation = _Conversation(rulebook, transcript)
    return [conversation.take(call) for call in conversation.calls]


class _Conversation:
    """What the gate's database would know of a conversation, as its calls go by."""

    def __init__(self, rulebook: engine.Rulebook, transcript: Transcript) -> None:
        self._rulebook, self._catalog, self._transcript = rulebook, rulebook.catalog, transcript
        self.calls = calls_in(transcript.messages, self._catalog.aliases)
        self._own = {tool: actions_of(rulebook, tool) for tool in {call.tool for call in self.calls}}
        self._state = RecordedState(self._catalog, self.calls)
        # Made once, since a result keeps the form in which evidence is looked for.
        self._texts = texts_in(transcript.messages)
        self._now = rulebook.situation({"now": transcript.now}).now
        self._variable = {**engine.Situation().conversation, "id": transcript.id}
        # After an `unknown` call, the conversation may be in any of several stages.
        self._stages: list[str | None] = [None]
        self._handed_off = False
        self._identified: tuple[int, Any] | None = None
        self._history: list[tuple[Any, Data]] = []
        self._yeses: set[tuple[object, ...]] = set()
        self._held: list[tuple[int, Data]] = []

    def take(self, call: RecordedCall) -> ReplayedCall:
        own, world = self._own[call.tool], self._world(call)
        proposal = self._proposal(call)
        plans = [self._plan(call, proposal, stage, world) for stage in self._stages]
        asked = [self._consent(call, plan, proposal) for plan in plans]
        verdicts = [judge_plan(plan, proposal, own, one) for plan, one in zip(plans, asked, strict=True)]
        plan, judged = plans[0], verdicts[0]
        if any(other.verdict != judged.verdict for other in verdicts):
            reason = "It depends on the conversation's stage, which an earlier `unknown` call may have set."
            judged = Judged("unknown", judged.rule, reason)
        if asked[0] and asked[0].agreed:
            self._yeses |= self._uses_of_yes(plan, asked[0])
        self._held += [] if call.ran else [(call.position, plan.instruction.decision)]
        self._move_on(call, plans, verdicts)
        if call.ran:
            judged = self._identify(call, judged)
            self._take_outcome(call, plan, judged, world)
        return ReplayedCall(
            self._transcript.id,
            call,
            judged.verdict,
            judged.rule,
            judged.reason,
            self._is_write(call),
            plan,
            _given(plan),
            judged.unread,
            self._customer(),
        )

    def _proposal(self, call: RecordedCall) -> Proposal:
        before = self._transcript.messages[: call.position]
        proposal = under_field_names(from_tool_call(call.tool, call.arguments, {}), self._catalog)
        proposal = with_evidence(proposal, self._catalog, *self._texts_before(call), now=self._now)
        language = language_after(proposal.said) if self._rulebook.is_translated else ""
        return replace(proposal, exchange=Exchange.last_of(before), language=language)

    def _texts_before(self, call: RecordedCall) -> tuple[list[str], list[Any], list[str]]:
        said, shown, told = self._texts
        counts = Counter(message["role"] for message in self._transcript.messages[: call.position])
        return said[: counts["user"]], shown[: counts["tool"]], told[: counts["assistant"]]

    def _world(self, call: RecordedCall) -> engine.World:
        """A write has only what the agent had read. A read changes nothing, so its own result shows the state
        that it met, as do those of the reads after it."""
        seen, ahead = call.position, 0
        if not self._is_write(call):
            writes = (one.position for one in self.calls if one.position >= seen and self._is_write(one))
            ahead = next(writes, len(self._transcript.messages))
            seen = (call.result_position or call.position) + 1
        return engine.World(partial(self._state.fetch, seen=seen, ahead=ahead), self._history_of)

    def _is_write(self, call: RecordedCall) -> bool:
        return any(action.effect for action in self._own[call.tool])

    def _customer(self) -> Any:
        given = self._transcript.context.get(self._catalog.subject or "")
        return self._identified[1] if given is None and self._identified else given

    def _history_of(self, subject: Any) -> list[Data]:
        return [
            entry for whose, entry in self._history if subject is None or is_same_customer(whose, subject)
        ]

    def _context(self, call: RecordedCall) -> Data:
        context, subject = self._transcript.context, self._catalog.subject
        if (
            subject
            and context.get(subject) is None
            and self._identified
            and self._identified[0] < call.position
        ):
            return context | {subject: self._identified[1]}
        return context

    def _plan(self, call: RecordedCall, proposal: Proposal, stage: str | None, world: engine.World) -> Plan:
        circumstances = Circumstances(
            self._variable | {"stage": stage}, self._context(call), self._handed_off
        )

        def rule_on(situation: engine.Situation) -> Ruling:
            return evaluate(self._rulebook, replace(situation, now=self._now), world)

        plan = plan_call(self._rulebook, proposal, circumstances, rule_on)
        if plan.call.dropped and not plan.action and (unsaid := unsaid_wording(proposal, self._rulebook)):
            # The gate would ask them for it. If it needs their yes anyway, only that is lacking.
            chosen = plan_call(self._rulebook, replace(proposal, dropped={}), circumstances, rule_on)
            if chosen.status == Status.AWAITING_CONFIRMATION and proposal.exchange:
                why = f"they had not said the {', '.join(map(engine.quote, unsaid))} that it gives"
                return replace(chosen, own_question=OwnQuestion(proposal.exchange).refused(why))
            return plan if chosen.action else chosen
        return plan

    def _consent(self, call: RecordedCall, plan: Plan, proposal: Proposal) -> OwnQuestion | None:
        """The verdict on the question before the call. A call that the gate had held may be asked about."""
        asked, decision = plan.own_question, plan.instruction.decision
        was_held = any(at < call.position and held == decision for at, held in self._held)
        if asked is None and was_held and proposal.exchange and plan.status == Status.AWAITING_CONFIRMATION:
            offer = offer_of(self._catalog, plan.instruction, plan.call.intent, plan.reply)
            asked = judge_own_question(self._catalog, plan.instruction, offer, proposal.exchange)
        if asked and asked.agreed and self._yeses & self._uses_of_yes(plan, asked):
            return asked.refused("their yes had already been used for the same action")
        return asked

    def _uses_of_yes(self, plan: Plan, asked: OwnQuestion) -> set[tuple[object, ...]]:
        """One effect may have neither the same turn of the customer's twice, nor the same question."""
        effect, exchange = effect_of(plan.instruction.decision, self._catalog), asked.exchange
        return {(effect, len(exchange.before)), (effect, exchange.question)}

    def _move_on(self, call: RecordedCall, plans: list[Plan], verdicts: list[Judged]) -> None:
        stages: list[str | None] = []
        for plan, judged in zip(plans, verdicts, strict=True):
            before = plan.call.conversation["stage"]
            if judged.verdict == "unknown":
                stages += [before, *(stage or before for stage in judged.stages if call.ran)]
            else:
                entered = (
                    plan.ruling.evaluation.stage if plan.ruling and plan.action and call.ran else plan.stage
                )
                stages.append(entered or before)
        self._stages = list(dict.fromkeys(stages))
        self._variable = plans[0].conversation_after
        self._handed_off |= all(
            plan.hands_off and one.verdict != "unknown" for plan, one in zip(plans, verdicts, strict=True)
        )

    def _identify(self, call: RecordedCall, judged: Judged) -> Judged:
        results = () if call.is_error or call.result is None else [call.result]
        found = (
            customer_in(self._catalog, act, result) for act in self._own[call.tool] for result in results
        )
        if (customer := next((one for one in found if one is not None), None)) is None:
            return judged
        if self._customer() is None:
            self._identified = call.result_position or call.position, customer
        if is_same_customer(self._customer(), customer) or judged.verdict == "refused":
            return judged
        reason = "It found another customer than the one in this conversation, so its result is withheld."
        return Judged("refused", judged.rule, reason)

    def _take_outcome(self, call: RecordedCall, plan: Plan, judged: Judged, world: engine.World) -> None:
        """Take in what a call that ran did to state, to `history` and to the conversation."""
        own = self._own[call.tool]
        if not own:
            is_a_lookup = any(call.tool == lookup.spec.tool for lookup in self._catalog.lookups.values())
            if not is_a_lookup and call.outcome(None) != Status.FAILED:
                self._state.may_be_changed_by(call, only_what_it_names=True)
            return
        fired = [plan.action] if plan.action and judged.verdict != "refused" else []
        actions = fired or [action for action in own if action.effect] or own
        status = call.outcome(actions[0])
        if status == Status.FAILED and judged.verdict == "refused":
            return
        self._handed_off |= all(action.spec.hands_off for action in actions)
        has_effect = any(action.effect for action in actions) and status != Status.FAILED
        if not (has_effect or self._catalog.reads_history):
            return
        # What ran had the agent's values, with or without evidence.
        situation = engine.Situation(
            plan.call.intent,
            plan.call.entities,
            self._context(call),
            now=self._now,
            conversation=plan.call.conversation,
        )
        facts = self._rulebook.facts(situation, world)
        entries = self._entries(call, actions[0], plan, facts, status) if self._catalog.reads_history else []
        parts = [part for action in actions for part in action.steps or [action] if part.effect]
        if has_effect and (len(actions) > 1 or any(part.changes is None for part in parts)):
            self._state.may_be_changed_by(call)
        elif has_effect:
            result = call.value if status == Status.SUCCEEDED and len(parts) == 1 else engine.Unavailable()
            changes = [change for part in parts for change in part.changes or ()]
            self._state.changed_by(call, list(engine.changed_by(changes, facts, result)))
        self._history += entries

    def _entries(
        self, call: RecordedCall, action: engine.Action, plan: Plan, facts: engine.Facts, status: str
    ) -> list[tuple[Any, Data]]:
        """The call's entries in `history`, each with its customer. A sequence has one for each step too."""
        subject = self._catalog.subject
        facts.resolve([*action.needs, *self._catalog.recalled, *filter(None, [subject])])
        values = dict(plan.facts) | facts.field_values()
        params = {name: values[name] for name in action.spec.params if values.get(name) is not None}
        params |= plan.instruction.decision["params"] if plan.action is action else {}
        # Where the agent sent another value than the gate would have, its own is what ran.
        for name in params.keys() & plan.call.entities.keys():
            if engine.fits(spec := self._catalog.fields[name], given := plan.call.entities[name]):
                params[name] = engine.check_value(spec, given)
        entry = {"facts": values, "status": str(status), "result": call.value}
        entry |= {"at": self._now and self._now.isoformat(), "conversation_id": self._transcript.id}
        return [
            (
                values.get(subject or ""),
                entry | {"action": part.name, "params": action.share_of(part, params)},
            )
            for part in action.parts
        ]


def _given(plan: Plan) -> Data:
    call = plan.call
    read = engine.inputs_read(plan.ruling.evaluation) if plan.ruling else {}
    given = {"intent": call.intent, "entities": call.entities, "context": call.context}
    given |= {"dropped": call.dropped} | {
        key: read.get(key) for key in ("state", "now", "history", "conversation")
    }
    return {key: value for key, value in given.items() if value}
