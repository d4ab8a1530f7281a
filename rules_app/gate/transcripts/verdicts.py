"""What a plan means for a recorded call: one of four verdicts, and the reason in words."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from rules_app import engine
from rules_app.gate.consent import OwnQuestion
from rules_app.gate.plan import Plan
from rules_app.gate.screen import Proposal, why_asked, with_evidence
from rules_app.names import names_an_id

from .state import NEVER_READ

Verdict = Literal["allowed", "unconfirmed", "refused", "unknown"]
VERDICTS: tuple[Verdict, ...] = ("allowed", "unconfirmed", "refused", "unknown")


@dataclass(frozen=True)
class Judged:
    """`stages` are those that an `unknown` call's rules might have set. `unread` are the lookups that it
    needed and the agent had never read."""

    verdict: Verdict
    rule: str | None
    reason: str
    stages: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()


def actions_of(rulebook: engine.Rulebook, tool: str) -> list[engine.Action]:
    """The actions that a tool is: those that name it, or else those that its intent's rules run."""
    catalog = rulebook.catalog
    intent, declared = catalog.aliases.get(tool, tool), catalog.declared_actions.values()
    named = [one for one in declared if tool and one.spec.tool == tool]
    named = named or [one for one in declared if tool and catalog.aliases.get(one.spec.tool) == intent]
    if named or not tool or (catalog.intents and intent not in catalog.intents):
        return named
    actions = (rule.instruction.action for rule in rulebook.rules_for(intent))
    only_reads = any(lookup.spec.tool == tool for lookup in catalog.lookups.values())
    return list(
        {one.name: one for one in actions if not (one.built_in or (only_reads and one.effect))}.values()
    )


def judge_plan(plan: Plan, proposal: Proposal, own: list[engine.Action], asked: OwnQuestion | None) -> Judged:
    """`own` are the called tool's actions. `asked` is the verdict on the question before the call."""
    if plan.ruling is None:
        handed_off = "The conversation had been handed to staff, so the agent does nothing more."
        is_screened = plan.refusal and plan.instruction.decision["reason"] == "refused"
        return Judged("refused", None, _sentence(plan.refusal) if is_screened else handed_off)
    rulebook, evaluation = plan.ruling.rulebook, plan.ruling.evaluation
    decision = evaluation.decision
    explanation = _explained(rulebook, evaluation)
    if decision.lacks_value and not (plan.action and _is_the_call(plan.action, own) and not _is_unread(plan)):
        return _without_values(rulebook, evaluation, proposal, own)
    if plan.action is None:
        told = f" It says: {evaluation.reply}" if evaluation.reply else ""
        return Judged("refused", decision.rule, explanation + told)
    if not _is_the_call(plan.action, own):
        return Judged("refused", decision.rule, f"{explanation} That is not the tool that was called.")
    if replaced := "; ".join(_replaced_arguments(plan, proposal, rulebook.catalog)):
        return Judged("refused", decision.rule, f"The gate would not have sent this call: {replaced}.")
    waits = list(_waits(decision, rulebook.catalog, asked))
    if waits:
        return Judged("unconfirmed", decision.rule, " ".join(waits))
    agreed = f"The customer agreed to “{plan.action.label}”, which the rules allow."
    return Judged("allowed", decision.rule, agreed if decision.requires else explanation)


def unsaid_wording(proposal: Proposal, rulebook: engine.Rulebook) -> list[str]:
    """The values with no evidence, if each is only the agent's wording of what the customer said.

    That is a choice (an enum's value, or text that a rule's cell names), such as a reason. Or it is text that
    the agent filled in and put to them, such as the state of their city. It is never an id or an amount.
    """
    question = proposal.exchange.question if proposal.exchange else ""
    untold = with_evidence(proposal, rulebook.catalog, [question], []).dropped

    def is_wording(name: str) -> bool:
        spec, value = rulebook.catalog.fields[name], proposal.entities.get(name)
        named = (
            term for rule in rulebook.enabled_rules if name in rule.cells for term in rule.cells[name].terms
        )
        if spec.type != "string" or spec.pattern:
            return spec.type == "enum"
        is_a_figure = re.fullmatch(r"\W*\d[\d.,]*", str(value))
        return value in named or not (name in untold or names_an_id(name) or is_a_figure)

    return list(proposal.dropped) if all(map(is_wording, proposal.dropped)) else []


def _explained(rulebook: engine.Rulebook, evaluation: engine.Evaluation) -> str:
    return engine.explain(rulebook, evaluation, lambda name: _titled(name, rulebook.catalog))


def _titled(name: str, catalog: engine.Catalog) -> str:
    return f"“{catalog.label_of(name)}”"


def _is_the_call(action: engine.Action, own: list[engine.Action]) -> bool:
    """Whether running the action would be making the recorded call."""
    names = {one.name for one in own}
    return not action.built_in and any(part.name in names or not part.spec.tool for part in action.parts)


def _is_unread(plan: Plan) -> bool:
    return bool(plan.instruction.decision["reason"] == "state_unavailable")


def _replaced_arguments(plan: Plan, proposal: Proposal, catalog: engine.Catalog) -> Iterator[str]:
    """The arguments for which the gate sends a value from state, the context or the rule, and another one."""
    for name, sent in plan.instruction.decision["params"].items():
        given = proposal.entities.get(name)
        if given is not None and name in catalog.fields:
            with suppress(engine.InvalidValue):
                given = engine.check_value(catalog.fields[name], given)
        if given is not None and engine.folded(given) != engine.folded(sent):
            yield f"{_titled(name, catalog)} would have been {engine.quote(sent)}, not {engine.quote(given)}"


def _waits(decision: engine.Decision, catalog: engine.Catalog, asked: OwnQuestion | None) -> Iterator[str]:
    if "confirmation" in decision.requires and not (asked and asked.agreed):
        why = asked.why if asked else ""
        if asked is None and not catalog.settings.own_question_counts:
            why = "the rulebook counts only a yes to Interlock's own question (see `own_question_counts`)"
        yield f"The customer had not confirmed this call: {why or 'they were not asked whether to go ahead'}."
    if "approval" in decision.requires:
        yield f"It needs {decision.demands[-1]}, which a transcript cannot show."


def _without_values(
    rulebook: engine.Rulebook, evaluation: engine.Evaluation, proposal: Proposal, own: list[engine.Action]
) -> Judged:
    """Tells a call that the gate would have stopped in any case from one of which the transcript says too
    little."""
    facts, decision = evaluation.facts.fork(), evaluation.decision
    rules = engine.possible_winners(rulebook, facts)
    stops = {rule.id: _stop(rule, facts, own) for rule in rules}
    open_rules = [rule for rule in rules if not stops[rule.id]]
    wanted = [name for rule in rules for name in rule.cells]
    wanted += [name for rule in open_rules for name in rule.reads]
    untaken = rulebook.catalog.fields.keys() - rulebook.reads_for(facts.values.get("intent")).names
    lacks = list(dict.fromkeys(_lacks(facts, rulebook.catalog.closure(wanted, known=untaken), own)))
    if lacks and open_rules:
        stages = tuple(dict.fromkeys(rule.instruction.stage for rule in open_rules))
        unread = (name for name in facts.catalog.lookups if any(_never_read(name, lack) for lack in lacks))
        reason = f"The transcript lacks the state. {' '.join(map(_sentence, map(_worded, lacks)))}"
        return Judged("unknown", decision.rule, reason, stages, tuple(unread))
    catalog = rulebook.catalog
    stopped = [name for rule in rules for name in catalog.closure(rule.reads) if name in facts.dropped]
    if faults := why_asked(proposal, catalog, list(dict.fromkeys([*decision.missing, *stopped]))):
        return Judged("refused", decision.rule, f"An argument is not accepted: {faults}.")
    if lacks and rules:
        last = rules[-1]
        reason = f"It is refused whatever the unread state is. If no earlier rule stops it, {stops[last.id]}"
        return Judged("refused", last.id, reason)
    return Judged("refused", decision.rule, _explained(rulebook, evaluation))


def _never_read(lookup: str, lack: str) -> bool:
    return lack.startswith(f"{lookup}: {NEVER_READ}")


def _worded(lack: str) -> str:
    """The engine's `order: why` as a clause."""
    name, _, why = lack.partition(": ")
    return f"for `{name}`, {why}" if why and " " not in name else lack


def _stop(rule: engine.Rule, facts: engine.Facts, own: list[engine.Action]) -> str:
    """Why the call would not run if this rule won, whatever the unread state is. Empty if it might."""
    subject = f"rule {rule.id}, “{rule.spec.name}”," if rule.spec.name else f"rule {rule.id}"
    if rule.otherwise and _is_the_call(rule.otherwise.action, own):
        return ""
    if not _is_the_call(rule.instruction.action, own):
        return f"{subject} does."
    facts.resolve(rule.instruction.needs)
    gap = facts.gap_in([*rule.cells, *rule.instruction.needs])
    if unsent := [name for name in (gap.roots if gap else ()) if _is_agents_fault(name, facts, own)]:
        titles = ", ".join(_titled(name, facts.catalog) for name in unsent)
        return f"{subject} has no accepted value for {titles}."
    for precheck in rule.instruction.action.prechecks:
        with suppress(engine.ExpressionError):
            if facts.evaluate(precheck.expression) is False:
                source = precheck.expression.source
                return f"a precheck of {subject} fails: {engine.sentence_of(facts.catalog, source) or source}"
    return ""


def _is_agents_fault(name: str, facts: engine.Facts, own: list[engine.Action]) -> bool:
    """Whether a field lacks a value that the call should have had, or had one that is not accepted."""
    spec = facts.catalog.fields[name]
    if spec.source != "user":
        return False
    if name in facts.dropped:
        return not _needs_the_day(name, facts)
    return any(name in action.spec.params for action in own)


def _needs_the_day(name: str, facts: engine.Facts) -> bool:
    """Whether a date lacks evidence that "tomorrow" might have given, had the day been known."""
    is_date = facts.catalog.fields[name].type == "date"
    is_valid = engine.fits(facts.catalog.fields[name], facts.situation.entities.get(name))
    return is_date and is_valid and facts.situation.now is None


def _lacks(facts: engine.Facts, names: list[str], own: list[engine.Action]) -> Iterator[str]:
    """What the transcript lacks for the `names`, as opposed to what the gate would have lacked too."""
    catalog = facts.catalog
    for name in (name for name in names if name in facts.gaps):
        gap, spec = facts.gaps[name], catalog.fields.get(name)
        if name == "now" or (spec and name in facts.dropped and _needs_the_day(name, facts)):
            yield "it has no `now`, the time of the conversation"
        elif gap.unavailable:
            yield from () if gap.why.startswith("now: ") else [gap.why]
        elif spec and spec.source == "context":
            yield f"its `context` has no {engine.quote(name)}"
        elif spec and spec.source == "user" and not _is_agents_fault(name, facts, own):
            yield f"the tool does not take {_titled(name, catalog)}, so the call does not give it"
        elif spec and spec.source == "state" and name not in catalog.computed:
            yield f"no lookup gives {_titled(name, catalog)}"


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}" + "." * (not text.endswith("?"))
