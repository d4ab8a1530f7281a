"""One simulated decision, and saving it as a scenario."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from rules_app import engine
from rules_app.authoring.editor.edits import lock_open
from rules_app.authoring.editor.entries import save_entry
from rules_app.authoring.grid.explanations import explain, tone_of
from rules_app.authoring.grid.lit import LitGrid, lit_grid
from rules_app.errors import Refused
from rules_app.gate.history import History
from rules_app.gate.sensitive import masked_case
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.models import Agent, Entry, Version
from rules_app.store.versions import Data


@dataclass(frozen=True)
class Run:
    rulebook: engine.Rulebook
    line: Data
    evaluation: engine.Evaluation
    live: bool

    @property
    def explanation(self) -> str:
        return explain(self.rulebook, self.evaluation)

    @property
    def tone(self) -> str:
        return tone_of(self.evaluation.decision.outcome, self.evaluation.decision.reason)

    @property
    def read(self) -> Data:
        return engine.inputs_read(self.evaluation)

    @property
    def grid(self) -> LitGrid:
        return lit_grid(self.rulebook, self._reading, self.evaluation.decision.rule)

    @property
    def deciding_row(self) -> LitGrid:
        return lit_grid(self.rulebook, self._reading, self.evaluation.decision.rule, most=1)

    @property
    def _reading(self) -> engine.Reading:
        return engine.Reading(self.evaluation.facts.values, self.evaluation.facts.gaps, {})

    @property
    def expectation(self) -> Data:
        """What happens, rather than which rule made it so, or the wording of a message."""
        decision = self.evaluation.decision.to_data()
        decision["params"] = {key: value for key, value in decision["params"].items() if key != "content"}
        always = {key: decision[key] for key in ("outcome", "reason", "requires")}
        return always | {key: decision[key] for key in ("action", "params", "missing") if decision[key]}


def relevant_names(rulebook: engine.Rulebook, intent: str) -> list[str]:
    """What the rules for an intent test, and what their actions read."""
    rules = [
        rule for rule in rulebook.rules if "intent" not in rule.cells or rule.cells["intent"].matches(intent)
    ]
    instructions = [one for rule in rules for one in (rule.instruction, rule.otherwise) if one]
    checked = [
        name for one in instructions for check in one.action.prechecks for name in check.expression.reads
    ]
    needed = [name for one in instructions for name in one.needs]
    return [
        *(name for rule in rules for name in rule.cells),
        *needed,
        *checked,
        *rulebook.catalog.fallback.reads,
    ]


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
) -> Run:
    """`pretended` are past actions to add to the history. Raises `engine.InvalidInput`."""
    catalog = rulebook.catalog
    if not live:
        line = _by_hand(rulebook, line)
        if pretended and catalog.reads_history and isinstance(given := line.get("history") or [], list):
            line["history"] = [*given, *pretended]
    world = world_for(agent, catalog, live=live, pretended=pretended, run_id=run_id)
    return Run(rulebook, line, rulebook.evaluate(situation_now(rulebook, line), world), live)


def as_scenario(run: Run) -> Data:
    """The run with all that it read, so that it comes out the same on any later day."""
    read, catalog = run.read, run.rulebook.catalog
    given = {key: value for key, value in run.line.items() if key != "assume_prechecks"}
    given |= {key: read[key] for key in ("state", "history") if read.get(key)}
    if "now" in run.evaluation.facts.values:
        given["now"] = read["now"]
    if any(check["result"] == "assumed" for check in read["prechecks"]):
        given["assume_prechecks"] = True
    scenario = {"given": given, "expect": run.expectation}
    return masked_case(catalog, scenario, read["facts"]) if run.live else scenario


class NameInUse(Refused):
    """`stored` is the scenario that has the name, and `new` would replace it."""

    def __init__(self, stored: Data, new: Data) -> None:
        super().__init__(f"There is already a scenario called “{new['name']}”, so nothing is saved yet.")
        self.stored, self.new = case_of(stored), case_of(new)
        self.stamp = stamp_of(stored)


def case_of(scenario: Data) -> Data:
    """What saving over a scenario replaces."""
    return {key: part for key, part in scenario.items() if key not in ("name", "description")}


def stamp_of(scenario: Data) -> str:
    return sha256(
        engine.dump_json([scenario.get("name"), case_of(scenario)], sort_keys=True).encode()
    ).hexdigest()


def save_scenario(
    *,
    version: Version,
    user: Any,
    rulebook: engine.Rulebook,
    name: str,
    scenario: Data,
    replaces: Collection[str] = (),
) -> Entry:
    """One of the same name is replaced only if its stamp is in `replaces`: the person has seen it."""
    data = scenario | {"name": name}
    try:
        alone = engine.build(rulebook.document | {"scenarios": [data]})
        (result,), (data,) = alone.run_scenarios(), alone.document["scenarios"]
    except engine.InvalidRulebook as error:
        raise Refused(
            "The draft has changed since this run. Run it again.", tuple(map(str, error.problems))
        ) from None
    if not result.passed:
        raise Refused(
            "Saved, this would not give the result that you saw. Either the draft has changed, or it "
            "depends on a sensitive value from live state, which is never saved; then set the state by hand.",
            tuple(result.failures),
        )
    with transaction.atomic():
        lock_open(version)
        named = [e for e in version.entries.filter(section="scenarios") if e.data.get("name") == name]
        same = next((e for e in named if stamp_of(e.data) in (*replaces, stamp_of(data))), None)
        if named and not same:
            raise NameInUse(named[0].data, data)
        return save_entry(
            version=version,
            user=user,
            section="scenarios",
            name="",
            data=data | ({"description": same.data.get("description", "")} if same else {}),
            entry_id=same.pk if same else None,
        )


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
