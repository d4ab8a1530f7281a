"""The second stage: putting a screened call to the table, and describing the result for the record."""

from dataclasses import dataclass, replace
from typing import Any, Self

from audit_app.recording.masks import EventParts, Mask
from rules_app import engine

from .instructions import action_of
from .sensitive import mask_for


@dataclass(frozen=True)
class Halt:
    """Something outside the table that stops its action, such as a pause."""

    reason: engine.Reason
    reply: str
    explanation: str


@dataclass(frozen=True)
class Ruling:
    """What the table decided, and the sensitive values that it read. A `halt` overrules the table.

    `tool_calls` are the lookups that the caller ran for it, or None if the caller cannot run any.
    """

    rulebook: engine.Rulebook
    by_table: engine.Evaluation
    mask: Mask
    halt: Halt | None = None
    tool_calls: list[dict[str, Any]] | None = None

    @property
    def evaluation(self) -> engine.Evaluation:
        """The evaluation that counts: the table's, unless that was halted."""
        if self.halt is None:
            return self.by_table
        was = self.by_table.decision
        decision = engine.Decision(was.rule, "reply", None, {}, [], self.halt.reason, [], was.trace)
        return replace(self.by_table, decision=decision, reply=self.halt.reply, stage="")

    @property
    def action(self) -> engine.Action | None:
        return None if self.halt else action_of(self.by_table)

    def halted(self, halt: Halt) -> Self:
        return replace(self, halt=halt)

    def event_parts(self) -> EventParts:
        return EventParts(self._decision_made(), self._values_read())

    def _decision_made(self) -> dict[str, Any]:
        evaluation, values = self.evaluation, self.by_table.facts.field_values()
        decision, action = evaluation.decision.to_data(), evaluation.action
        rule = self.rulebook.rules_by_id.get(decision["rule"])
        level, fields = engine.level_of(action) if action else None, self.rulebook.catalog.fields
        return {key: decision[key] for key in ("rule", "outcome", "requires", "reason", "missing")} | {
            "rule_name": rule.spec.name if rule else "",
            "action": decision["action"] or (action.name if action else None),
            **({"approvers": count} if (count := self.by_table.decision.approvers) > 1 else {}),
            "fired": decision["action"] is not None,
            "effect": bool(self.action and self.action.effect),
            "amounts": [
                name
                for name in (*decision["params"], *evaluation.shown)
                if name in fields and fields[name].type == "number"
            ],
            **({"steps": [step.label for step in action.steps]} if action and action.steps else {}),
            "action_name": action.label if action else "",
            "level": level and level.name,
            "level_tone": level and level.tone,
            "tool": self.action and self.action.spec.tool,
            "prechecks": evaluation.prechecks,
            "explanation": engine.explain(self.rulebook, self.by_table)
            + (f" {self.halt.explanation}" if self.halt else ""),
            **({"halted": self._table_decision()} if self.halt else {}),
            "without_value": sorted(evaluation.facts.gaps),
            "accepted": engine.accepting(self.rulebook, values, self.mask.by_name(values)),
            **({"table_rows": rows} if (rows := evaluation.facts.rows) else {}),
            "unevidenced": sorted(evaluation.facts.situation.dropped.keys() & fields.keys()),
        }

    def _values_read(self) -> dict[str, Any]:
        evaluation = self.by_table
        read = engine.inputs_read(evaluation)
        return {
            key: read[key] for key in ("facts", "state", "now", "history", "run", "absent") if key in read
        } | {
            "conversation_state": dict(evaluation.facts.situation.conversation),
            "calls": [line for lines in read["calls"].values() for line in lines],
            "dropped": [f"{name}: {why}" for name, why in read["dropped"].items()],
            "params": evaluation.decision.params,
            "shown": evaluation.shown,
            "why": evaluation.why,
        }

    def _table_decision(self) -> dict[str, Any]:
        decision = self.by_table.decision.to_data()
        return {key: decision[key] for key in ("outcome", "action", "requires", "reason", "missing")}


def evaluate(
    rulebook: engine.Rulebook,
    situation: engine.Situation,
    world: engine.World,
    later_step: tuple[str, str] | None = None,
    *,
    trace: bool = False,
) -> Ruling:
    """Decide a situation, reading live state through `world`. Raises `engine.InvalidInput`.

    `later_step` is a rule's id and a step of its sequence, which has already begun. Only that step is
    checked, since the earlier steps have changed what the table reads.
    """
    catalog = rulebook.catalog
    if later_step:
        evaluation = rulebook.evaluate_step(*later_step, situation, world)
    else:
        evaluation = rulebook.evaluate(situation, world, trace=trace)
    if action_of(evaluation) and catalog.subject:
        evaluation.facts.resolve([catalog.subject])
    values = evaluation.facts.values
    mask = mask_for(catalog, situation.entities, situation.context, values).including(values)
    return Ruling(rulebook, evaluation, mask)
