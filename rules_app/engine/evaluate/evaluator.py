"""The evaluator: match the table, check that the winning rule can fire, and make its decision.

It never guesses. If a missing value could change the decision, the decision is to ask for it or to stop.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..cel.expressions import ExpressionError
from ..compile.actions import Action, Precheck
from ..compile.rules import Instruction, Rule, fallback_instruction
from ..compile.table import Table
from ..compile.templates import Template
from ..parse.document import Reason
from ..parse.translations import in_language
from ..problems import InvalidValue
from ..situation import Situation, World
from .decision import Decision, PreparedDecision
from .facts import Facts
from .gaps import Gap
from .inputs import Inputs
from .replies import reply_to

MISSING_REPLY = "Sorry, I don't have everything that I need to do that."
UNAVAILABLE_REPLY = "Sorry, I can't check that right now. Please try again later."


@dataclass
class Evaluation:
    """A decision, with the facts and prechecks that led to it.

    `action` is the action that fired, or that a failed precheck or a missing parameter stopped.
    `reply` is what to tell the customer. It is empty when the reply depends on the action's result.
    `why` says why a value was missing, if one was. `content` is the template of the rule that fired.
    """

    decision: Decision
    facts: Facts
    action: Action | None = None
    reply: str = ""
    stage: str = ""
    why: str = ""
    prechecks: list[dict[str, Any]] = field(default_factory=list)
    content: Template | None = None

    def worded_as(self, params: Mapping[str, Any]) -> "Evaluation":
        """With the `content` of stored `params`, if that has the same text and values, only unformatted."""
        if not self.content or self.content.render_verbatim(self.facts.values) != params.get("content"):
            return self
        same = self.decision.params | {"content": params["content"]}
        return replace(self, decision=replace(self.decision, params=same))

    @property
    def shown(self) -> dict[str, Any]:
        """The values that a confirmation shows but does not send."""
        shows = self.action.shows if self.action else ()
        return {name: self.facts.values[name] for name in shows if name in self.facts.values}

    @property
    def steps(self) -> list["Evaluation"]:
        """If a sequence fired, an evaluation for each step, with its parameters and the rule's constants."""
        if not self.action or self.decision.outcome not in ("execute", "hold"):
            return []
        steps = []
        for step in self.action.steps:
            params = self.action.share_of(step, self.decision.params)
            decision = replace(self.decision, action=step.name, params=params)
            steps.append(replace(self, action=step, decision=decision))
        return steps


class Evaluator:
    """A rulebook's table, with each rule's decision prepared in advance."""

    def __init__(self, inputs: Inputs, table: Table[Rule]) -> None:
        self._inputs = inputs
        self._catalog = catalog = inputs.catalog
        self._table = table
        # Indexed by rank. Rank 0, which no rule has, is the rulebook's fallback.
        self._prepared = [
            PreparedDecision(catalog, None, fallback_instruction(catalog)),
            *(PreparedDecision(catalog, rule, rule.instruction) for rule in reversed(table.rules)),
        ]

    def decide(self, given: Mapping[str, Any]) -> Decision:
        """Make a decision on a caller's unchecked facts.

        Taking them into `Facts` costs more than most such decisions do, so that waits until a value has to be
        derived or a precheck run.
        """
        try:
            possible, incomplete = self._table.match(given, False)
        except InvalidValue:
            self._facts_of(given)  # Raises the `InvalidInput` that names the first field at fault.
            raise
        rank = possible.bit_length()
        winner, needed = self._prepared[rank], {}
        if winner.has_prechecks or (incomplete and (possible & incomplete).bit_length() == rank > 0):
            return self.decide_on(self._facts_of(given))
        for name, check in winner.needs:
            if (value := given.get(name)) is not None:
                needed[name] = check(value)
            elif name not in winner.null_if_absent:
                return self.decide_on(self._facts_of(given))
        return winner.complete(needed)

    def decide_on(self, facts: Facts) -> Decision:
        """The decision that `evaluate` makes, without the work on its reply and its record.

        With nothing to fetch or to record, only the columns that lead to the winner are derived.
        """
        work = _Worksheet(facts)
        return work.confirmed(self._decide(work))

    def evaluate(self, facts: Facts) -> Evaluation:
        """Make a decision, and add what the gate needs with it: the reply, and the facts to record."""
        # All the columns that the intent's rules test are derived together, so their lookups are one batch.
        facts.resolve(self._table.columns_for(facts.values.get("intent")))
        work = _Worksheet(facts)
        return work.finish(self._decide(work))

    def evaluate_step(self, rule: Rule, step: Action, facts: Facts) -> Evaluation:
        """Evaluate one step of a rule's sequence, without matching the table again."""
        constants = rule.instruction.action.share_of(step, rule.instruction.constants)
        instruction = replace(rule.instruction, action=step, constants=constants)
        work, prepared = _Worksheet(facts), PreparedDecision(self._catalog, rule, instruction)
        if isinstance(obstacle := work.obstacle_to(prepared), Gap):
            return work.finish(work.without_values([(None, obstacle)]))
        return work.finish(obstacle or work.fire(prepared))

    def _facts_of(self, given: Mapping[str, Any]) -> Facts:
        return Facts(self._inputs, Situation(facts=given), World())

    def _decide(self, work: "_Worksheet") -> Decision:
        facts, table = work.facts, self._table
        if (rank := table.winning_rank(facts.values, facts.derive)) is None:
            for name in table.columns_for(facts.values.get("intent")):
                facts.derive(name)
            possible, incomplete = table.match(facts.values, True)
            rank = (possible & ~incomplete).bit_length()
            identity = self._prepared[rank].instruction.identity
            in_doubt = table.rules_in(possible >> rank << rank)
            if rivals := [rule for rule in in_doubt if rule.instruction.identity != identity]:
                gaps = [(rule, gap) for rule in rivals if (gap := facts.gap_in(rule.cells))]
                return work.without_values(gaps)
        winner = self._prepared[rank]
        if isinstance(obstacle := work.obstacle_to(winner), Gap):
            work.action = winner.instruction.action
            return work.without_values([(winner.rule, obstacle)])
        return obstacle or work.fire(winner)


class _Worksheet:
    """The working state of one decision: its facts, and the parts of its `Evaluation` known so far."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.action: Action | None = None
        self._fired: Instruction | None = None
        self._reply = self._why = ""
        self._prechecks: list[dict[str, Any]] = []

    def obstacle_to(self, prepared: PreparedDecision) -> Gap | Decision | None:
        """What stops a rule from firing: the values that it lacks, or the decision that a precheck failed."""
        facts, action = self.facts, prepared.instruction.action
        if gap := _lacking(prepared.instruction, facts):
            return gap
        results: list[dict[str, Any]] = []
        for number, precheck in enumerate(action.prechecks, 1):
            result = _run_precheck(precheck, action.prechecks[number:], facts)
            if isinstance(result, Gap):
                return result
            results.append({"expr": precheck.expression.source, "result": result})
            if result == "failed":
                facts.resolve(name for name in precheck.message.reads if name in facts.catalog.fields)
                self.action, self._prechecks = action, results
                self._reply = precheck.message.render(facts.values, facts.situation.language)
                return Decision(prepared.rule_id, "reply", None, {}, [], "precheck_failed", [])
        self._prechecks = results
        return None

    def fire(self, prepared: PreparedDecision) -> Decision:
        self._fired, self.action = prepared.instruction, prepared.instruction.action
        needed = prepared.pick(self.facts.values)
        for name in prepared.nullable:
            if self.facts.situation.entities.get(name, True) is None:
                needed.setdefault(name, None)
        return prepared.complete(needed)

    def without_values(self, blocked: Sequence[tuple[Rule | None, Gap]]) -> Decision:
        """Decide when rules lack values: use a rule's own fallback, or else ask the user or apologize."""
        facts, fields = self.facts, self.facts.catalog.fields
        roots = {root for _, gap in blocked for root in gap.roots}
        missing = [name for name in fields if name in roots]
        cause = next((gap for _, gap in blocked if gap.unavailable), blocked[0][1])
        reason: Reason = "state_unavailable" if cause.unavailable else "missing_value"
        apology = UNAVAILABLE_REPLY if cause.unavailable else MISSING_REPLY
        self._why = cause.why

        def ask(rule: Rule | None, name: str | None) -> Decision:
            action = rule.spec.fallback if rule and name and rule.asks == name else None
            self._reply = apology
            if name:
                _, question = in_language(fields[name].ask, facts.situation.language)
                self._reply = question or f"Could you tell me the {name.replace('_', ' ')}?"
            return Decision(
                rule.id if rule else None, "ask" if name else "reply", action, {}, [], reason, missing
            )

        wanted_earlier: set[str] = set()
        for rule, gap in blocked:
            if rule and rule.asks and not cause.unavailable and facts.values.get(rule.asks) is None:
                return ask(rule, rule.asks)
            # A fallback that runs an action must not overtake an earlier rule that waits for other values.
            may_run = not cause.unavailable and wanted_earlier <= set(gap.roots)
            if rule and rule.otherwise and (may_run or rule.otherwise.action.built_in):
                fallback, trial = PreparedDecision(facts.catalog, rule, rule.otherwise), _Worksheet(facts)
                if not trial.obstacle_to(fallback):
                    decision, self._prechecks = self.fire(fallback), trial._prechecks
                    decision.reason, decision.missing = reason, missing
                    self._reply = apology if decision.action == "ACT_SEND_MESSAGE" else ""
                    return decision
            wanted_earlier.update(gap.roots)
        askable = [name for name in missing if fields[name].source == "user" and not cause.unavailable]
        return ask(blocked[0][0], askable[0] if askable else None)

    def confirmed(self, decision: Decision) -> Decision:
        """Add the confirmation that the situation calls for."""
        situation = self.facts.situation
        must_confirm = situation.confirm_effects or (situation.inferred and not decision.requires)
        if (
            must_confirm
            and self._fired
            and self._fired.action.effect
            and "confirmation" not in decision.requires
        ):
            decision.outcome, decision.requires = "hold", ["confirmation", *decision.requires]
        return decision

    def finish(self, decision: Decision) -> Evaluation:
        """Add the confirmation, the reply, and the facts to record."""
        facts, decision = self.facts, self.confirmed(decision)
        evaluation = Evaluation(decision, facts, self.action, self._reply, "", self._why, self._prechecks)
        if fired := self._fired:
            if spoken := fired.action.spoken:
                facts.resolve(filter(facts.catalog.fields.__contains__, spoken))
            evaluation.content = fired.content
            evaluation.stage, evaluation.reply = fired.stage, reply_to(decision, fired, facts) or self._reply
        facts.resolve_for_record(may_run=decision.outcome in ("execute", "hold"))
        return evaluation


def _lacking(instruction: Instruction, facts: Facts) -> Gap | None:
    """The fields that an instruction needs and that are missing, or are null where null is not allowed."""
    action, needs = instruction.action, instruction.needs
    if None not in map(facts.values.get, needs):
        return None
    facts.resolve(needs)
    if action.steps and facts.gap_in(needs):
        needs = _needs_of_sequence(instruction, facts)
    gap = facts.gap_in(needs)
    nulls = tuple(name for name in needs if name in action.not_null and facts.values.get(name, True) is None)
    if gap:
        return replace(gap, roots=gap.roots + nulls)
    return Gap(f"{nulls[0]} has no value", nulls) if nulls else None


def _needs_of_sequence(instruction: Instruction, facts: Facts) -> tuple[str, ...]:
    """A sequence's needs, less the inputs that are read only in precheck branches that cannot be taken."""
    action = instruction.action
    wanted = facts.inputs_for(check.expression for part in action.parts for check in part.prechecks)
    wanted.update(
        action.shows, action.not_null, action.spec.exclusive, *(step.needs for step in action.steps)
    )
    wanted.update(instruction.content.fields if instruction.content else ())
    return tuple(name for name in instruction.needs if name in wanted)


def _run_precheck(precheck: Precheck, later: Sequence[Precheck], facts: Facts) -> str | Gap:
    try:
        value = facts.evaluate(precheck.expression, [check.expression for check in later])
    except ExpressionError as error:
        return Gap(f"the precheck {precheck.expression.source}: {error}", unavailable=True)
    if isinstance(value, Gap):
        return "assumed" if facts.situation.assume_prechecks else value
    return "passed" if value is True else "failed"
