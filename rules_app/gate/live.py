"""Deciding on live state with a conversation's version, and describing that for the record."""

import time
from dataclasses import dataclass, replace
from typing import Any

from django.utils import timezone

from audit_app.recording.masks import Mask
from rules_app import engine
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.models import Request, Version
from rules_app.store.versions import rulebook_of

from .case import Case
from .history import History, run_so_far
from .instructions import action_of
from .sensitive import mask_for
from .versions.choice import version_for


@dataclass(frozen=True)
class Halt:
    """What the table had decided, and why that does not happen."""

    evaluation: engine.Evaluation
    explanation: str


@dataclass(frozen=True)
class Ruling:
    version: Version
    rulebook: engine.Rulebook
    evaluation: engine.Evaluation
    mask: Mask
    milliseconds: int
    lookup_milliseconds: int
    answers: dict[engine.Call, Any]
    halt: Halt | None = None

    @property
    def action(self) -> engine.Action | None:
        return action_of(self.evaluation)

    @property
    def by_table(self) -> engine.Evaluation:
        return self.halt.evaluation if self.halt else self.evaluation

    def halted(self, reason: engine.Reason, words: str, explanation: str) -> "Ruling":
        was = self.evaluation
        decision = engine.Decision(was.decision.rule, "reply", None, {}, [], reason, [], was.decision.trace)
        evaluation = replace(was, decision=decision, reply=words, stage="")
        return replace(self, evaluation=evaluation, halt=Halt(was, explanation))

    def ours(self) -> dict[str, Any]:
        evaluation, values = self.evaluation, self.evaluation.facts.field_values()
        decision, action = evaluation.decision.to_data(), evaluation.action
        rule = self.rulebook.rules_by_id.get(decision["rule"])
        level, fields = engine.level_of(action) if action else None, self.rulebook.catalog.fields
        return {key: decision[key] for key in ("rule", "outcome", "requires", "reason", "missing")} | {
            "version": self.version.number,
            "digest": self.version.digest,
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
            "unevidenced": sorted(evaluation.facts.situation.dropped.keys() & fields.keys()),
            "milliseconds": self.milliseconds,
            "lookup_milliseconds": self.lookup_milliseconds,
        }

    def theirs(self) -> dict[str, Any]:
        evaluation = self.by_table
        read = engine.inputs_read(evaluation)
        return {key: read[key] for key in ("facts", "state", "now", "history", "run") if key in read} | {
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


def rule_on(request: Request, case: Case, situation: engine.Situation, *, trace: bool = False) -> Ruling:
    """Makes network calls, so it must run outside any transaction.

    Of a sequence that has begun, only the next step is checked.
    """
    agent, conversation = request.agent, request.conversation
    started = time.monotonic()
    version = version_for(agent, situation.conversation["id"])
    rulebook = rulebook_of(version)
    catalog = rulebook.catalog
    history = History(agent, conversation, catalog)
    situation = replace(situation, now=timezone.now())
    lookups = LiveLookups(agent, run_id=request.run_id)
    world, in_run = engine.World(lookups, history), Mask()
    if request.run_id:
        run, in_run = run_so_far(request.run_id, case.run_step, catalog)
        situation = replace(situation, run=run)
    if case.done:
        evaluation = rulebook.evaluate_step(case.decision["rule"], case.step.action, situation, world)
    else:
        evaluation = rulebook.evaluate(situation, world, trace=trace)
    if evaluation.decision.outcome in ("execute", "hold") and catalog.subject:
        evaluation.facts.resolve([catalog.subject])
    own = mask_for(catalog, situation.entities, situation.context, evaluation.facts.values)
    mask = Mask.joined(own, history.mask, in_run).including(evaluation.facts.values)
    return Ruling(
        version,
        rulebook,
        evaluation,
        mask,
        round(1000 * (time.monotonic() - started)),
        round(1000 * lookups.seconds_spent),
        lookups.answers,
    )
