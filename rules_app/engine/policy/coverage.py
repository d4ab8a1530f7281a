"""What enforces each clause of the policy, and which clauses lie behind a decision."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from ..compile.citations import Citer, citations, prechecks_of
from ..compile.rules import Rule
from ..evaluate.evaluator import Evaluation
from ..evaluate.scenarios import ScenarioResult, run_scenario
from ..parse.document import ClauseSpec
from ..rulebook import Rulebook
from ..situation import Situation
from .revisions import earlier_wording, wording_stamp

Standing = Literal["covered", "uncovered", "set_aside", "withdrawn"]


@dataclass
class CoveredClause:
    """A clause, with what cites it. `idle` are the citers that no decision can use.

    `was` is an earlier wording, if nobody has confirmed the citers since it changed. `scenarios` are by their
    number in the rulebook.
    """

    spec: ClauseSpec
    was: str = ""
    citers: list[Citer] = field(default_factory=list)
    idle: set[Citer] = field(default_factory=set)
    scenarios: dict[int, ScenarioResult] = field(default_factory=dict)

    @property
    def standing(self) -> Standing:
        if self.spec.withdrawn:
            return "withdrawn"
        if len(self.citers) > len(self.idle):
            return "covered"
        return "set_aside" if self.spec.set_aside else "uncovered"

    @property
    def needs_review(self) -> bool:
        return self.spec.withdrawn or bool(self.was and (self.citers or self.spec.set_aside))


class Policy:
    """A rulebook's clauses, and the citations of them."""

    def __init__(self, rulebook: Rulebook) -> None:
        self.rulebook = rulebook
        self.cited = citations(rulebook.catalog, rulebook.rules)

    @cached_property
    def cited_ids(self) -> set[str]:
        return {name for names in self.cited.values() for name in names}

    def clauses_of(self, citers: Iterable[Citer]) -> list[ClauseSpec]:
        ids = dict.fromkeys(name for citer in citers for name in self.cited[citer])
        return [self._by_id[name] for name in ids]

    def behind(self, decided: Mapping[str, Any]) -> list[Citer]:
        """What decided: the precheck that failed if one did, the rule, and the value tables that they read.

        `decided` has a decision's `rule` and `reason`, and the results of its `prechecks`. A rule
        that lacked a value has decided nothing.
        """
        rule = self.rulebook.rules_by_id.get(decided.get("rule"))
        if rule is None or decided.get("reason") in ("missing_value", "state_unavailable"):
            return []
        ran = {check["expr"].strip(): check["result"] for check in decided.get("prechecks", ())}
        failed = [citer for citer, source in self._prechecks(rule).items() if ran.get(source) == "failed"]
        reads = rule.reads_with(lambda check: check.reads if check.source.strip() in ran else ())
        return [*failed[:1], Citer("rules", rule.id), *self.tables_in(self.rulebook.catalog.closure(reads))]

    def tables_in(self, names: Collection[str]) -> list[Citer]:
        return [Citer("tables", name) for name in self.rulebook.catalog.tables if name in names]

    def to_review(self, base: Rulebook | None = None) -> list[CoveredClause]:
        return [clause for clause in self._clauses(base).values() if clause.needs_review]

    def coverage(self, base: Rulebook | None = None, dead: Collection[str] = ()) -> list[CoveredClause]:
        """Every clause in order. `dead` are the rules that can never fire."""
        clauses, in_force = self._clauses(base), self._in_force(dead)
        for clause in clauses.values():
            clause.idle = set(clause.citers) - in_force
        for number, (result, citers) in enumerate(self._scenarios if self.cited_ids else (), 1):
            for spec in self.clauses_of(citers):
                clauses[spec.id].scenarios[number] = result
        return list(clauses.values())

    def _clauses(self, base: Rulebook | None) -> dict[str, CoveredClause]:
        """A clause that was reworded in a file has no `was`, so it is also compared with `base`."""
        clauses = {spec.id: CoveredClause(spec, spec.was) for spec in self.rulebook.policy}
        cited_before = Policy(base).cited_ids if base else set()
        for old in base.policy if base else ():
            new = clauses.get(old.id) if old.id in cited_before or old.set_aside else None
            if new and not new.was and new.spec.confirmed != wording_stamp(new.spec):
                new.was = earlier_wording(old, new.spec)
        for citer, names in self.cited.items():
            for name in names:
                clauses[name].citers.append(citer)
        return clauses

    @cached_property
    def _by_id(self) -> dict[str, ClauseSpec]:
        return {clause.id: clause for clause in self.rulebook.policy}

    def _prechecks(self, rule: Rule) -> dict[Citer, str]:
        return {citer: spec.expr.strip() for one in rule.actions for citer, spec in prechecks_of(one).items()}

    def _in_force(self, dead: Collection[str]) -> set[Citer]:
        rules = [rule for rule in self.rulebook.enabled_rules if rule.id not in dead]
        read = self.rulebook.catalog.closure({name for rule in rules for name in rule.reads})
        used = {citer for rule in rules for citer in (Citer("rules", rule.id), *self._prechecks(rule))}
        return used.union(self.tables_in(read))

    @cached_property
    def _scenarios(self) -> list[tuple[ScenarioResult, list[Citer]]]:
        """Each scenario's result, with what lay behind its decisions."""
        citers: list[Citer] = []

        def evaluate(situation: Situation) -> Evaluation:
            evaluation = self.rulebook.evaluate(situation)
            citers.extend(self.behind(evaluation.decision.to_data() | {"prechecks": evaluation.prechecks}))
            return evaluation

        results = []
        for scenario in self.rulebook.scenarios:
            results.append(
                (
                    run_scenario(scenario, self.rulebook.catalog, self.rulebook.rules_by_id, evaluate),
                    citers.copy(),
                )
            )
            citers.clear()
        return results
