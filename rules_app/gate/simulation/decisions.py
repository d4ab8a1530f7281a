"""Deciding as the gate would, on live state or on state that a person typed in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.utils import timezone

from rules_app import engine
from rules_app.gate.history import History
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.models import Agent
from rules_app.store.versions import Data


@dataclass(frozen=True)
class Simulation:
    rulebook: engine.Rulebook
    line: Data
    evaluation: engine.Evaluation
    live: bool


def world_for(
    agent: Agent,
    catalog: engine.Catalog,
    *,
    live: bool,
    pretended: Sequence[Data] = (),
    run_id: UUID | None = None,
) -> engine.World:
    if not live:
        return engine.World()
    real = History(agent, None, catalog)
    return engine.World(LiveLookups(agent, run_id=run_id), lambda subject: [*real(subject), *pretended])


def situation_now(rulebook: engine.Rulebook, line: Data) -> engine.Situation:
    situation = rulebook.situation(line)
    return replace(situation, now=situation.now or timezone.now())


def simulate(
    agent: Agent,
    rulebook: engine.Rulebook,
    line: Data,
    *,
    live: bool,
    pretended: Sequence[Data] = (),
    run_id: UUID | None = None,
) -> Simulation:
    """`pretended` are past actions to add to the history. Raises `engine.InvalidInput`."""
    catalog = rulebook.catalog
    if not live:
        line = _by_hand(rulebook, line)
        if pretended and catalog.reads_history and isinstance(given := line.get("history") or [], list):
            line["history"] = [*given, *pretended]
    world = world_for(agent, catalog, live=live, pretended=pretended, run_id=run_id)
    return Simulation(rulebook, line, rulebook.evaluate(situation_now(rulebook, line), world), live)


def _by_hand(rulebook: engine.Rulebook, line: Data) -> Data:
    """A state field left empty is derived where the lookups that it reads are given, else has no value.

    One that waits for an input is left to the engine, which names that input as it would in a real call.
    """
    catalog, situation = rulebook.catalog, situation_now(rulebook, line)
    facts, absent = dict(situation.facts), catalog.lookups.keys() - situation.state.keys()
    for name in catalog.closure(catalog.fields, known=facts):
        if name in catalog.fields and not absent.isdisjoint(catalog.reads[name]):
            tried = rulebook.facts(replace(situation, facts=facts))
            tried.resolve([name])
            gap = tried.gaps.get(name)
            if gap and all(catalog.fields[root].source == "state" for root in gap.roots):
                facts[name] = None
    return line | ({"facts": facts} if facts else {}) | {"assume_prechecks": True}
