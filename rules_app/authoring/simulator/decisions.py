"""One simulated decision, and saving it as a scenario."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

from django.db import transaction

from audit_app.display.labels import Labels
from rules_app import engine
from rules_app.authoring.editor.edits import lock_open
from rules_app.authoring.editor.entries import save_entry
from rules_app.authoring.grid.traced import TracedGrid, traced_grid
from rules_app.errors import Refused
from rules_app.gate.case import Case
from rules_app.gate.evaluate import Ruling
from rules_app.gate.screen import Proposal, screen
from rules_app.gate.sensitive import masked_case
from rules_app.gate.simulation.decisions import Simulation
from rules_app.gate.states import Status
from rules_app.labels import labelled
from rules_app.models import Agent, Entry, Version
from rules_app.store.labels import labels_in
from rules_app.store.versions import Data

MAX_PASSED_OVER = 5


@dataclass(frozen=True)
class CellTest:
    """One cell of a rule in words, with the value that it met. `mark` is as in a trace."""

    rule: str
    field: str
    wanted: str
    value: str
    mark: str


@dataclass(frozen=True)
class SimulatedDecision:
    """One simulated decision, for display. `obstacle` says what, other than the rules, would stop it."""

    rulebook: engine.Rulebook
    line: Data
    evaluation: engine.Evaluation
    live: bool
    obstacle: str = ""

    @classmethod
    def of(cls, simulation: Simulation, ruling: Ruling, obstacle: str = "") -> "SimulatedDecision":
        return cls(ruling.rulebook, simulation.completed_line, ruling.evaluation, simulation.live, obstacle)

    @property
    def explanation(self) -> str:
        label_of = self.rulebook.catalog.label_of
        said = engine.explain(self.rulebook, self.evaluation, lambda name: f"“{label_of(name)}”")
        return f"{said} {self.labels.in_text(self.obstacle)}".strip()

    @property
    def why(self) -> str:
        """Why a value is missing, if there is more to say than the explanation does."""
        why = self.evaluation.why
        is_said = any(why == f"{name} has no value" for name in self.evaluation.decision.missing)
        return "" if is_said else self.labels.in_text(why)

    @property
    def labels(self) -> Labels:
        return labels_in(self.rulebook)

    @property
    def tests(self) -> list[CellTest]:
        """Why the last few rules of this intent were passed over, and then the deciding rule's cells."""
        decided_by, passed_over = self.evaluation.decision.rule, list[CellTest]()
        for step in engine.trace_rules(self.rulebook.rules, self._reading):
            if step.rule.id == decided_by:
                own = [self._test(step.rule, *cell) for cell in step.cells.items() if cell[0] != "intent"]
                return passed_over[-MAX_PASSED_OVER:] + own
            missed = next((name for name, mark in step.cells.items() if mark == "miss"), "intent")
            if missed != "intent" and step.rule.applies_to(self._reading.values.get("intent") or ""):
                passed_over.append(self._test(step.rule, missed, "miss"))
        return passed_over[-MAX_PASSED_OVER:]

    def _test(self, rule: engine.Rule, name: str, mark: str) -> CellTest:
        catalog, value = self.rulebook.catalog, self.evaluation.facts.field_values().get(name)
        texts = ["no value"] if value is None else [text for _, text in labelled({name: value}, catalog)]
        wanted = engine.cell_words(catalog, name, rule.cells[name], most=4).removeprefix("is ")
        return CellTest(rule.spec.name or rule.id, catalog.label_of(name), wanted, ", ".join(texts), mark)

    @property
    def tone(self) -> str:
        decision = self.evaluation.decision
        return "refused" if self.obstacle else tone_of(decision.outcome, decision.reason)

    @property
    def read(self) -> Data:
        return engine.inputs_read(self.evaluation)

    @property
    def grid(self) -> TracedGrid:
        return traced_grid(self.rulebook, self._reading, self.evaluation.decision.rule)

    @property
    def _reading(self) -> engine.Reading:
        facts = self.evaluation.facts
        return engine.Reading(facts.values, facts.gaps, {}, facts.rows)

    @property
    def values(self) -> list[tuple[str, str]]:
        """The action's parameters, by label."""
        return labelled(self.expectation.get("params", {}), self.rulebook.catalog)

    @property
    def expectation(self) -> Data:
        """What a scenario should expect. It leaves out the rule's id and a message's wording."""
        decision = self.evaluation.decision.to_data()
        decision["params"] = {key: value for key, value in decision["params"].items() if key != "content"}
        always = {key: decision[key] for key in ("outcome", "reason", "requires")}
        return always | {key: decision[key] for key in ("action", "params", "missing") if decision[key]}


def simulate(agent: Agent, rulebook: engine.Rulebook, line: Data, *, live: bool) -> SimulatedDecision:
    """What the gate would do with `line`, if every step succeeded. Raises `engine.InvalidInput`."""
    simulation, given = Simulation(agent, rulebook, line, live), rulebook.situation(line)
    proposal = Proposal(given.intent or "", dict(given.entities))
    plan, obstacles = simulation.plan(proposal), []
    if plan.ruling is None:
        raise engine.InvalidInput("intent", plan.refusal)
    # The page simulates both turns and tool calls, but only a tool call is refused for a stray argument.
    if refusal := screen(replace(proposal, is_call=True), rulebook).refusal:
        obstacles.append(f"As a tool call, it would be refused before it reaches the rules: {refusal}.")
    if plan.instruction.steps:
        ending = simulation.carry_out(Case.planned(plan), plan.ruling, lambda _: (Status.SUCCEEDED, None))
        obstacles.append(ending.note)
    return SimulatedDecision.of(simulation, plan.ruling, " ".join(obstacles).strip())


def tone_of(outcome: str, reason: str) -> str:
    """The colour of an outcome."""
    if reason in ("refused", "precheck_failed", "paused"):
        return "refused"
    return {"state_unavailable": "unavailable", "no_match": "fallback"}.get(reason, outcome)


def relevant_names(rulebook: engine.Rulebook, intent: str) -> list[str]:
    """The names that the rules for an intent read, and that the rulebook's fallback does."""
    read = [name for rule in rulebook.rules if rule.applies_to(intent) for name in rule.reads]
    return [*read, *rulebook.catalog.fallback.reads]


def as_scenario(run: SimulatedDecision) -> Data:
    """A scenario of the decision. It has all that was read, so it gives the same result on any day."""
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
    """The part of a scenario that saving over it replaces: all but its name and description."""
    return {key: part for key, part in scenario.items() if key not in ("name", "description")}


def stamp_of(scenario: Data) -> str:
    """A hash of a scenario's name and content, by which a user says which one they saw."""
    text = engine.dump_json([scenario.get("name"), case_of(scenario)], sort_keys=True)
    return sha256(text.encode()).hexdigest()


def save_scenario(
    *,
    version: Version,
    user: Any,
    rulebook: engine.Rulebook,
    name: str,
    scenario: Data,
    replaces: Collection[str] = (),
) -> Entry:
    """Save a scenario. One of the same name is replaced only if its stamp is in `replaces`."""
    data = scenario | {"name": name}
    try:
        alone = engine.build(rulebook.document | {"scenarios": [data]})
        (result,), (data,) = alone.run_scenarios(), alone.document["scenarios"]
    except engine.InvalidRulebook as error:
        raise Refused(
            "The draft has changed since this simulation. Simulate again.", tuple(map(str, error.problems))
        ) from None
    if not result.passed:
        raise Refused(
            "The saved scenario would not give the result that you saw. The draft may have changed. Or the "
            "result depends on a sensitive live value, which is never saved: if so, set the state by hand.",
            tuple(result.failures),
        )
    with transaction.atomic():
        lock_open(version)
        scenarios = version.entries.filter(section="scenarios")
        named = [entry for entry in scenarios if entry.data.get("name") == name]
        same = next((entry for entry in named if stamp_of(entry.data) in (*replaces, stamp_of(data))), None)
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
