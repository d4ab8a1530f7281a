"""Deciding on live state with an agent's live version, and describing that for the record."""

import time
from dataclasses import dataclass, replace
from typing import Any

from django.utils import timezone

from audit_app.masking import Mask
from rules_app import engine
from rules_app.connections.lookups import LiveLookups
from rules_app.grid.wording import explain, level_of
from rules_app.models import Agent, Conversation, Version
from rules_app.storage import rulebook_of

from .history import History
from .instructions import action_of
from .sensitive import mask_for
from .states import Conflict


@dataclass(frozen=True)
class Ruling:
    version: Version
    rulebook: engine.Rulebook
    evaluation: engine.Evaluation
    mask: Mask
    milliseconds: int
    lookup_milliseconds: int

    @property
    def action(self) -> engine.Action | None:
        return action_of(self.evaluation)

    def ours(self) -> dict[str, Any]:
        evaluation = self.evaluation
        decision, action = evaluation.decision.to_data(), evaluation.action
        rule = next((rule for rule in self.rulebook.rules if rule.id == decision["rule"]), None)
        level, fields = level_of(action) if action else None, self.rulebook.catalog.fields
        return {key: decision[key] for key in ("rule", "outcome", "requires", "reason", "missing")} | {
            "version": self.version.number,
            "digest": self.version.digest,
            "rule_name": rule.spec.name if rule else "",
            "action": decision["action"] or (action.name if action else None),
            "fired": decision["action"] is not None,
            "effect": bool(self.action and self.action.effect),
            "amounts": [
                name
                for name in (*decision["params"], *evaluation.shown)
                if name in fields and fields[name].type == "number"
            ],
            "action_name": action.label if action else "",
            "level": level and level.name,
            "level_tone": level and level.tone,
            "tool": self.action and self.action.spec.tool,
            "prechecks": evaluation.prechecks,
            "explanation": explain(self.rulebook, evaluation),
            "without_value": sorted(evaluation.facts.gaps),
            "accepted": self._accepted(),
            "unevidenced": sorted(evaluation.facts.situation.dropped.keys() & fields.keys()),
            "milliseconds": self.milliseconds,
            "lookup_milliseconds": self.lookup_milliseconds,
        }

    def theirs(self) -> dict[str, Any]:
        evaluation = self.evaluation
        read = engine.inputs_read(evaluation)
        return {key: read[key] for key in ("facts", "state", "now", "history") if key in read} | {
            "conversation_state": dict(evaluation.facts.situation.conversation),
            "calls": [line for lines in read["calls"].values() for line in lines],
            "dropped": [f"{name}: {why}" for name, why in read["dropped"].items()],
            "params": evaluation.decision.params,
            "shown": evaluation.shown,
            "why": evaluation.why,
        }

    def _accepted(self) -> dict[str, list[str]]:
        """For each column whose value the record will not hold, the rules whose cell took it."""
        values = self.evaluation.facts.field_values()
        masked = self.mask.by_name(values)
        return {
            name: [
                r.id for r in self.rulebook.rules if name in r.cells and r.cells[name].matches(values[name])
            ]
            for name in self.rulebook.columns_for(None)
            if name in values and masked.get(name) != values[name]
        }


def live_version(agent: Agent) -> Version:
    if agent.live is None:
        raise Conflict(
            "no_live_version", "This agent has no published version yet. Publish one in the console."
        )
    return agent.live


def rule_on(
    agent: Agent, conversation: Conversation, situation: engine.Situation, *, trace: bool = False
) -> Ruling:
    """Makes network calls, so it must run outside any transaction."""
    started = time.monotonic()
    version = live_version(agent)
    rulebook = rulebook_of(version)
    catalog = rulebook.catalog
    history = History(agent, conversation, catalog)
    situation = replace(situation, now=timezone.now())
    lookups = LiveLookups(agent)
    evaluation = rulebook.evaluate(situation, engine.World(lookups, history), trace=trace)
    if evaluation.decision.outcome in ("execute", "hold") and catalog.subject:
        evaluation.facts.resolve([catalog.subject])
    own = mask_for(catalog, situation.entities, situation.context, evaluation.facts.values)
    mask = Mask([*own.names, *history.mask.names], [*own.values, *history.mask.values])
    mask = mask.including(evaluation.facts.values)
    return Ruling(
        version,
        rulebook,
        evaluation,
        mask,
        round(1000 * (time.monotonic() - started)),
        round(1000 * lookups.seconds_spent),
    )
