"""A compiled rulebook. Live calls, simulations and replays all decide through it."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cached_property, lru_cache, partial
from hashlib import sha256
from typing import Any

from .compile.catalog import Catalog
from .compile.intent_reads import Reads, reads_for
from .compile.rules import Invariant, Rule
from .compile.scenarios import Scenario
from .compile.scoring import ScoreRow
from .compile.table import Table
from .evaluate.decision import Decision
from .evaluate.evaluator import Evaluation, Evaluator
from .evaluate.facts import Facts
from .evaluate.inputs import Inputs
from .evaluate.scenarios import ScenarioResult, run_scenario
from .evaluate.scores import Score, Scoring
from .evaluate.traces import trace as trace_of
from .parse.plain import dump_json, is_storable_json, parse_json
from .parse.translations import by_language, messages_in
from .situation import InvalidInput, Situation, World, read_situation

_OFFLINE = World()


class Rulebook:
    """A compiled rulebook, as `load` and `build` return it.

    It is `open_ended` if it declares no fields. Facts that no rule names are then ignored, and not an error.
    """

    def __init__(
        self,
        catalog: Catalog,
        rules: Sequence[Rule],
        invariants: Sequence[Invariant],
        scenarios: Sequence[Scenario],
        scoring: Scoring,
        *,
        open_ended: bool,
    ) -> None:
        self.catalog = catalog
        self.rules = rules
        self.invariants = invariants
        self.scenarios = scenarios
        self.scoring = scoring
        self.policy = catalog.policy
        self.open_ended = open_ended
        self._structures = catalog.structures or None
        self._inputs = Inputs(catalog, open_ended=open_ended)

    @cached_property
    def _table(self) -> Table[Rule]:
        """Made when it is first used, as a rulebook that is only checked or shown decides nothing."""
        return Table(self.catalog, self.rules, open_ended=self.open_ended)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self._inputs, self._table)

    @cached_property
    def enabled_rules(self) -> Sequence[Rule]:
        return [rule for rule in self.rules if not rule.spec.disabled]

    @cached_property
    def rules_by_id(self) -> Mapping[str | None, Rule]:
        return {rule.id: rule for rule in self.rules}

    def decide(self, facts: Mapping[str, Any], trace: bool = False) -> Decision:
        """Decide on facts: field values that are given directly, with None for no value.

        Raises `InvalidInput`, naming the field, for a value that is not of its field's type.
        """
        if self._structures is not None:
            facts = self._structures.flatten(facts)
        if trace:
            return self.evaluate(Situation(facts=facts), trace=True).decision
        return self._evaluator.decide(facts)

    def decide_on(self, situation: Situation) -> Decision:
        """The decision that `evaluate` makes on the given state, with neither its reply nor its record."""
        return self._evaluator.decide_on(self.facts(situation))

    def evaluate(self, situation: Situation, world: World = _OFFLINE, *, trace: bool = False) -> Evaluation:
        """Decide on a whole situation. Lookups that it has no results for are fetched through `world`."""
        evaluation = self._evaluator.evaluate(self.facts(situation, world))
        if trace:
            evaluation.decision.trace = trace_of(self.rules, evaluation)
        return evaluation

    def evaluate_step(self, rule_id: str, step: str, situation: Situation, world: World) -> Evaluation:
        """Check a later step of a rule's sequence just before it runs.

        The table is not matched again, because the earlier steps have changed the state that it reads.
        """
        rule = self.rules_by_id.get(rule_id)
        if rule is None or rule.spec.disabled or step not in rule.instruction.action.spec.steps:
            raise InvalidInput("sequence", f"no rule {rule_id} has the step {step}")
        return self._evaluator.evaluate_step(rule, self.catalog.actions[step], self.facts(situation, world))

    def facts(self, situation: Situation, world: World = _OFFLINE) -> Facts:
        return Facts(self._inputs, situation, world)

    def score(self, facts: Facts) -> Score:
        """Score one item of a scan."""
        return self.scoring.score(self._scoring_table, facts)

    @cached_property
    def _scoring_table(self) -> Table[ScoreRow]:
        return Table(self.catalog, self.scoring.rows, open_ended=True)

    def situation(self, line: object) -> Situation:
        """Read a situation from plain data, such as a line of `interlock decide`."""
        return read_situation(line, self.catalog.settings.timezone)

    def situation_in(self, text: str, now: datetime) -> Situation:
        """Read a situation from JSON. Its time is `now`, unless it has its own."""
        line = parse_json(text)
        if isinstance(line, dict) and line.get("now") is None:
            line["now"] = now
        return read_situation(line, self.catalog.settings.timezone, is_plain=is_storable_json(text))

    def rules_for(self, intent: str | None) -> list[Rule]:
        """The enabled rules that apply to an intent. With None, all of them."""
        return list(self._table.rules_in(self._table.for_intent(intent)))

    def columns_for(self, intent: str | None) -> list[str]:
        """The fields that the enabled rules for an intent test. With None, those of all intents."""
        return self._table.columns_for(intent)

    @cached_property
    def reads_for(self) -> Callable[[str | None], Reads]:
        """Returns everything that a call with an intent can read. With None, a call with any intent."""
        # The cache is bounded because, if no intents are declared, callers may send any text as an intent.
        return lru_cache(maxsize=1024)(partial(reads_for, self.catalog, self.enabled_rules))

    def winner(self, values: Mapping[str, Any]) -> Rule | None:
        """The first rule that matches checked `values`. A cell on an absent field does not match."""
        return self._table.winner(values)

    def run_scenarios(self) -> list[ScenarioResult]:
        return [
            run_scenario(scenario, self.catalog, self.rules_by_id, self.evaluate)
            for scenario in self.scenarios
        ]

    @cached_property
    def intent_names(self) -> tuple[str, ...]:
        """The declared intents or, if none is declared, the intents that cells name."""
        whens = [rule.cells for rule in self.rules] + [invariant.cells for invariant in self.invariants]
        whens += [row.cells for table in self.catalog.tables.values() for row in table.rows]
        named = (term for when in whens if "intent" in when for term in when["intent"].terms)
        return tuple(self.catalog.intents or dict.fromkeys(named))

    @cached_property
    def document(self) -> dict[str, Any]:
        """The rulebook as plain data, with whatever was inferred written out."""
        catalog, declared = self.catalog, self.catalog.declared_actions
        settings = catalog.settings.to_data()
        fallback = {"fallback": settings.pop("fallback")} if "fallback" in settings else {}
        sections = {
            "intents": {name: spec.to_data() for name, spec in catalog.intents.items()},
            "lookups": {name: lookup.spec.to_data() for name, lookup in catalog.lookups.items()},
            "fields": {name: spec.to_data() for name, spec in catalog.declared_fields.items()},
            "tables": {name: table.to_data() for name, table in catalog.tables.items()},
            "levels": {name: spec.to_data() for name, spec in catalog.levels.items()},
            "actions": {name: (act.written or act.spec).to_data() for name, act in declared.items()},
            "rules": [rule.to_data() for rule in self.rules],
            **fallback,
            "invariants": [invariant.to_data() for invariant in self.invariants],
            "scenarios": [scenario.spec.to_data() for scenario in self.scenarios],
            "scoring": [row.to_data() for row in self.scoring.rows],
            "finding_kinds": {name: kind.to_data() for name, kind in self.scoring.kinds.items()},
            "policy": [clause.to_data() for clause in self.policy],
        }
        kept = ("fields", "levels", "actions", "rules")
        filled = {key: part for key, part in sections.items() if part or key in kept}
        return {"format": 1, **settings, **filled}

    @cached_property
    def is_translated(self) -> bool:
        """Whether any message is given by language."""
        return any("" not in by_language(owner[key]) for owner, key in messages_in(self.document))

    @cached_property
    def digest(self) -> str:
        return digest_of(self.document)


def digest_of(document: dict[str, Any]) -> str:
    """SHA-256 of a document as compact JSON with sorted keys."""
    return sha256(dump_json(document, sort_keys=True).encode()).hexdigest()
