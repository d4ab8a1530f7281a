"""From facts to a decision. The table never guesses."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from ..cel.expressions import ExpressionError
from ..compile.actions import BUILT_IN_ACTIONS, Action, Precheck
from ..compile.catalog import Catalog
from ..compile.rules import Instruction, Rule
from ..compile.table import Table
from ..parse.document import Outcome, Reason
from ..parse.values import show_value
from .decision import Decision
from .facts import Facts, Gap

MISSING_REPLY = "Sorry, I don't have everything that I need to do that."
UNAVAILABLE_REPLY = "Sorry, I can't check that right now. Please try again later."
_SILENT_REPLIES = {
    "ACT_REFUSE": "Sorry, I can't do that.",
    "ACT_HANDOFF": "I'm passing you to a member of our team.",
}


@dataclass
class Evaluation:
    """A decision with all that led to it.

    `action` is the one that fired, or that a failed precheck or a missing parameter stopped.
    `reply` is what to tell the customer; it is empty where the action speaks for itself.
    """

    decision: Decision
    facts: Facts
    action: Action | None = None
    reply: str = ""
    stage: str = ""
    why: str = ""
    prechecks: list[dict[str, Any]] = field(default_factory=list)

    @property
    def shown(self) -> dict[str, Any]:
        """The values that a confirmation shows but does not send."""
        shows = self.action.shows if self.action else ()
        return {name: self.facts.values[name] for name in shows if name in self.facts.values}

    @property
    def steps(self) -> list["Evaluation"]:
        """Of a sequence that fired: each step, with its own parameters and the rule's constants."""
        if not self.action or self.decision.outcome not in ("execute", "hold"):
            return []
        steps = []
        for step in self.action.steps:
            params = self.action.share_of(step, self.decision.params)
            steps.append(
                replace(self, action=step, decision=replace(self.decision, action=step.name, params=params))
            )
        return steps


def fallback_instruction(catalog: Catalog) -> Instruction:
    message = BUILT_IN_ACTIONS["ACT_SEND_MESSAGE"]
    return Instruction(message, {"content": catalog.fallback.source}, catalog.fallback)


def fired(rule: Rule | None, instruction: Instruction, values: dict[str, Any]) -> Decision:
    """The decision for an instruction that nothing stands in the way of."""
    action = instruction.action
    params = {name: values[name] for name in action.spec.params if values.get(name) is not None}
    params |= deepcopy(instruction.constants)
    if instruction.content:
        params["content"] = instruction.content.render(values)
    if rule is None:
        return Decision(None, "reply", None, params, [], "no_match", [])
    outcome: Outcome = "reply" if action.built_in else "hold" if instruction.requires else "execute"
    reason = action.replies_with or "matched"
    requires, approvers = list(instruction.requires), instruction.approvers
    return Decision(rule.id, outcome, action.name, params, requires, reason, [], None, approvers)


def evaluate(table: Table, facts: Facts) -> Evaluation:
    facts.resolve(table.columns_for(facts.values.get("intent")))
    winner, in_doubt = table.match(facts.values)
    instruction = winner.instruction if winner else fallback_instruction(facts.catalog)
    identity = instruction.identity if in_doubt else None
    if rivals := [rule for rule in in_doubt if rule.instruction.identity != identity]:
        evaluation = _wait([(rule, gap) for rule in rivals if (gap := facts.gap_in(rule.cells))], facts)
    elif isinstance(attempt := _attempt(winner, instruction, facts), Gap):
        evaluation = _wait([(winner, attempt)], facts)
        evaluation.action = evaluation.action or instruction.action
    else:
        evaluation = attempt
    return _for_the_record(evaluation)


def evaluate_step(rule: Rule, step: Action, facts: Facts) -> Evaluation:
    constants = rule.instruction.action.share_of(step, rule.instruction.constants)
    attempt = _attempt(rule, replace(rule.instruction, action=step, constants=constants), facts)
    return _for_the_record(_wait([(None, attempt)], facts) if isinstance(attempt, Gap) else attempt)


def _for_the_record(evaluation: Evaluation) -> Evaluation:
    """Whoever logs it must know every sensitive value that the lookups brought in.

    Later decisions must find the facts that they look for, whichever branches this one took.
    """
    facts, catalog = evaluation.facts, evaluation.facts.catalog
    if evaluation.decision.outcome in ("execute", "hold"):
        facts.resolve(facts.passed_over(catalog.recalled))
    facts.resolve_without_lookups(catalog.sensitive)
    for name in facts.passed_over(catalog.sensitive):
        if any(used in catalog.lookups and used in facts.values for used in catalog.closure([name])):
            facts.resolve([name])
    return evaluation


def _attempt(rule: Rule | None, instruction: Instruction, facts: Facts) -> Evaluation | Gap:
    action = instruction.action
    doubted = facts.situation.confirm_effects or (facts.situation.inferred and not instruction.requires)
    if action.effect and doubted and "confirmation" not in instruction.requires:
        instruction = replace(instruction, requires=("confirmation", *instruction.requires))
    if gap := _lacking(instruction, facts):
        return gap
    results: list[dict[str, Any]] = []
    for number, precheck in enumerate(action.prechecks, 1):
        result = _precheck(precheck, action.prechecks[number:], facts)
        if isinstance(result, Gap):
            return result
        results.append({"expr": precheck.expression.source, "result": result})
        if result == "failed":
            facts.resolve(name for name in precheck.message.reads if name in facts.catalog.fields)
            decision = Decision(rule.id if rule else None, "reply", None, {}, [], "precheck_failed", [])
            return Evaluation(
                decision, facts, action, precheck.message.render(facts.values), prechecks=results
            )
    spoken = [name for part in action.parts for template in part.say.values() for name in template.reads]
    facts.resolve(name for name in spoken if name in facts.catalog.fields)
    decision = fired(rule, instruction, facts.values)
    evaluation = Evaluation(decision, facts, action, stage=instruction.stage, prechecks=results)
    evaluation.reply = _words(evaluation, instruction)
    return evaluation


def _lacking(instruction: Instruction, facts: Facts) -> Gap | None:
    """All that it needs and does not have, whether missing or a null that will not do."""
    action, needs = instruction.action, instruction.needs
    facts.resolve(needs)
    if action.steps and facts.gap_in(needs):
        needs = _needs_of_sequence(instruction, facts)
    gap = facts.gap_in(needs)
    nulls = tuple(name for name in needs if name in action.not_null and facts.values.get(name, True) is None)
    if gap:
        return replace(gap, roots=gap.roots + nulls)
    return Gap(f"{nulls[0]} has no value", nulls) if nulls else None


def _needs_of_sequence(instruction: Instruction, facts: Facts) -> tuple[str, ...]:
    """Of the inputs that its steps' prechecks name, it needs only those that they may come to read."""
    action = instruction.action
    wanted = facts.inputs_for(check.expression for part in action.parts for check in part.prechecks)
    wanted.update(
        action.shows, action.not_null, action.spec.exclusive, *(step.needs for step in action.steps)
    )
    wanted.update(instruction.content.fields if instruction.content else ())
    return tuple(name for name in instruction.needs if name in wanted)


def _precheck(precheck: Precheck, later: Sequence[Precheck], facts: Facts) -> str | Gap:
    try:
        value = facts.evaluate(precheck.expression, [one.expression for one in later])
    except ExpressionError as error:
        return Gap(f"the precheck {precheck.expression.source}: {error}", unavailable=True)
    if isinstance(value, Gap):
        return "assumed" if facts.situation.assume_prechecks else value
    return "passed" if value is True else "failed"


def _words(evaluation: Evaluation, instruction: Instruction) -> str:
    decision, action = evaluation.decision, instruction.action
    if action.built_in:
        return (
            str(decision.params["content"]) if instruction.content else _SILENT_REPLIES.get(action.name, "")
        )
    if "confirmation" not in decision.requires:
        return ""
    if "confirm" not in action.say:
        what = ", then ".join(step.label for step in action.steps) or action.label
        details = _details(decision.params | evaluation.shown, evaluation.facts.catalog)
        return f"Please confirm: {what}{details}. Shall I go ahead?"
    # Nothing that a model took from the customer is sent under their yes without their seeing it.
    catalog, template = evaluation.facts.catalog, action.say["confirm"]
    covered = {"intent", *catalog.closure(template.reads, known=catalog.lookups)}
    theirs = [name for name in action.spec.params if catalog.fields[name].source == "user"]
    unsaid = {name: decision.params.get(name) for name in theirs if name not in covered}
    return template.render(evaluation.facts.values | decision.params) + _details(unsaid, catalog)


def _details(values: dict[str, Any], catalog: Catalog) -> str:
    """An argument's own name reads better than one that was made up to keep two fields apart."""
    labels = {name: catalog.fields[name].argument for name in values.keys() & catalog.fields.keys()}
    given = [
        f"{(labels.get(name) or name).replace('_', ' ')}: {show_value(value)}"
        for name, value in values.items()
        if value is not None
    ]
    return f" ({'; '.join(given)})" if given else ""


def _wait(blocked: Sequence[tuple[Rule | None, Gap]], facts: Facts) -> Evaluation:
    """Nothing fires for want of a value: use a rule's own fallback, else ask or say so."""
    fields = facts.catalog.fields
    roots = {root for _, gap in blocked for root in gap.roots}
    missing = [name for name in fields if name in roots]
    cause = next((gap for _, gap in blocked if gap.unavailable), blocked[0][1])
    reason: Reason = "state_unavailable" if cause.unavailable else "missing_value"
    apology = UNAVAILABLE_REPLY if cause.unavailable else MISSING_REPLY

    def waiting(rule: Rule | None, asked: str | None) -> Evaluation:
        outcome: Outcome = "ask" if asked else "reply"
        action = rule.spec.fallback if rule and asked and rule.asks == asked else None
        decision = Decision(rule.id if rule else None, outcome, action, {}, [], reason, missing)
        reply = apology
        if asked:
            reply = fields[asked].ask or f"Could you tell me the {asked.replace('_', ' ')}?"
        return Evaluation(decision, facts, reply=reply, why=cause.why)

    wanted_earlier: set[str] = set()
    for rule, gap in blocked:
        if rule and rule.asks and not cause.unavailable and facts.values.get(rule.asks) is None:
            return waiting(rule, rule.asks)
        # A fallback that reads something may not overtake an earlier rule that waits on other values.
        may_run = not cause.unavailable and wanted_earlier <= set(gap.roots)
        if rule and rule.otherwise and (may_run or rule.otherwise.action.built_in):
            attempt = _attempt(rule, rule.otherwise, facts)
            if isinstance(attempt, Evaluation) and attempt.decision.action:
                attempt.decision.reason, attempt.decision.missing, attempt.why = reason, missing, cause.why
                if attempt.decision.action == "ACT_SEND_MESSAGE":
                    attempt.reply = attempt.reply or apology
                return attempt
        wanted_earlier.update(gap.roots)
    askable = [name for name in missing if fields[name].source == "user" and not cause.unavailable]
    return waiting(blocked[0][0], askable[0] if askable else None)
