"""Replaying a conversation: each tool call is planned as the gate would plan it, and given a verdict."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from rules_app import engine
from rules_app.gate.evaluate import evaluate
from rules_app.gate.plan import Circumstances, Plan, plan_call
from rules_app.gate.screen import Exchange, from_tool_call, texts_in, under_field_names, with_evidence

from .calls import RecordedCall, calls_in
from .files import Transcript

Data = dict[str, Any]
Verdict = Literal["allowed", "unconfirmed", "refused", "unknown"]
VERDICTS: tuple[Verdict, ...] = ("allowed", "unconfirmed", "refused", "unknown")


@dataclass(frozen=True)
class ReplayedCall:
    """What the gate would have made of one call. `reason` says why, in a sentence that may quote values.

    `rule` is the id of the rule that decided, or that waited for a value. `is_write` is whether the tool has
    an effect. `plan.ruling` is None if the call never reached the table. `given` is all that the table read,
    as a scenario's `given`. Nothing here is masked: `plan.mask` has the sensitive values.
    """

    conversation: str
    call: RecordedCall
    verdict: Verdict
    rule: str | None
    reason: str
    is_write: bool
    plan: Plan
    given: Data

    def to_data(self) -> Data:
        """Its line of `interlock replay --json`."""
        about = {"conversation": self.conversation, "call_id": self.call.id, "tool": self.call.tool}
        return about | {"verdict": self.verdict, "rule": self.rule, "reason": self.reason}


def replay(rulebook: engine.Rulebook, transcript: Transcript) -> list[ReplayedCall]:
    """Every tool call of a conversation, in order. Raises `engine.InvalidInput` for a bad `context`."""
    catalog, replayed = rulebook.catalog, []
    now = rulebook.situation({"now": transcript.now}).now
    conversation = {**engine.Situation().conversation, "id": transcript.id}
    for call in calls_in(transcript.messages, catalog.aliases):
        before = transcript.messages[: call.position]
        proposal = under_field_names(from_tool_call(call.tool, call.arguments, {}), catalog)
        proposal = with_evidence(proposal, catalog, *texts_in(before), now=now)
        plan = plan_call(
            rulebook,
            replace(proposal, exchange=Exchange.last_of(before)),
            Circumstances(conversation, transcript.context),
            lambda situation: evaluate(rulebook, replace(situation, now=now), engine.World()),
        )
        conversation, decision = plan.conversation_after, plan.instruction.decision
        verdict: Verdict = "unknown" if decision["reason"] == "state_unavailable" else "refused"
        if plan.action:
            agreed = ["confirmation"] if plan.own_question and plan.own_question.agreed else []
            verdict = "allowed" if decision["requires"] == agreed else "unconfirmed"
        reason = engine.explain(rulebook, plan.ruling.evaluation) if plan.ruling else plan.refusal
        is_write = any(one.effect for one in catalog.actions.values() if one.spec.tool == call.tool)
        replayed.append(
            ReplayedCall(transcript.id, call, verdict, decision["rule"], reason, is_write, plan, _given(plan))
        )
    return replayed


def _given(plan: Plan) -> Data:
    call = plan.call
    read = engine.inputs_read(plan.ruling.evaluation) if plan.ruling else {}
    given = {"intent": call.intent, "entities": call.entities, "context": call.context}
    given |= {"dropped": call.dropped} | {
        key: read.get(key) for key in ("state", "now", "history", "conversation")
    }
    return {key: value for key, value in given.items() if value}
