"""Checking invariants: each is proved for all inputs, or shown to be broken by an example."""

from collections.abc import Mapping

from ..compile.rules import Invariant, Rule
from ..rulebook import Rulebook
from .behaviour import does
from .bits import below, members
from .budget import Budget, OutOfSteps
from .examples import Example, table_values
from .findings import SIMPLIFY, Finding
from .layout import Deed, Layout
from .missing_values import can_wait, fallback_example, search_is_complete
from .phrases import action_title, case_of, field_title, listing, title, when, with_case
from .space import Box, meet


class _Check:
    """The check of one invariant.

    `firing` are the rules that might break it by firing, and `falling` those that might by their fallback.
    `fired` and `fell` have the rules that are shown to break it, and `open` those that are not settled yet.
    """

    def __init__(self, layout: Layout, invariant: Invariant) -> None:
        self.layout = layout
        self.invariant = invariant
        self.box = layout.space.box(invariant.cells)
        self.firing = self._offending(layout.by_instruction) & layout.index.meeting(self.box)
        self.falling = self._offending(layout.by_fallback) if all(self.box) else 0
        self.fired: dict[int, Box] = {}
        self.fell: dict[int, Example] = {}
        self.open = self.firing | self.falling

    @property
    def conditions(self) -> str:
        return when(case_of(self.invariant.cells, self.layout.catalog))

    def judge(self, budget: Budget) -> None:
        """Settle as many open rules as the budget allows. A later call continues where this one stopped."""
        budget.share(members(self.open), self._judge_rule)
        if self.open and not (self.fired or self.fell):
            raise OutOfSteps

    def _judge_rule(self, number: int, budget: Budget) -> None:
        layout, known = self.layout, self.invariant.cells
        if self.firing >> number & 1:
            search, suspect = layout.search(budget), meet(self.box, layout.firing(number))
            if (box := search.first(suspect, earlier := layout.before(number))) is not None:
                if not set(layout.space.opaque).isdisjoint(layout.space.restricted(box)):
                    return  # That table may never give the value which this input needs.
                point = layout.space.point(box)
                self.fired[number] = layout.space.expressible(point, point)
                self.fired[number] = search.widen(point, suspect, earlier)  # If the budget lasts.
        may_fall = self.falling >> number & 1 and number not in self.fired
        if may_fall and can_wait(layout, number, self.box, known, budget):
            example = fallback_example(layout, number, self.box, known, budget, thorough=False)
            if example is None:
                example = fallback_example(layout, number, self.box, known, budget, thorough=True)
            if example is not None:
                self.fell[number] = example
            elif not search_is_complete(layout, number):
                return
        self.open &= ~(1 << number)

    def _offending(self, rules_by_deed: Mapping[Deed, int]) -> int:
        spec = self.invariant.spec
        return sum(
            rules
            for (names, requires), rules in rules_by_deed.items()
            if not names.isdisjoint(spec.never)
            or (spec.action in names and not requires >= set(spec.requires))
        )


def invariant_findings(layout: Layout, budget: Budget) -> tuple[list[Finding], list[str]]:
    """The findings, and the labels of the invariants that are proved."""
    checks = [_Check(layout, invariant) for invariant in layout.rulebook.invariants]
    budget.share(checks, _Check.judge)
    findings, proved = [], []
    for check in checks:
        if check.fired or check.fell:
            findings.append(_broken(check) if check.fired else _broken_by_fallback(check))
        elif check.open:
            findings.append(_undecided(check))
        else:
            proved.append(check.invariant.label)
            applies = layout.space.some_possible(check.box) is not None
            findings += _blind_fallbacks(check, budget) if applies else [_vacuous(check)]
    return findings, proved


def expressions_behind(rulebook: Rulebook, proved: list[str]) -> dict[str, dict[str, str]]:
    """For each proved invariant, the labels by name of the expressions' fields that it tests.

    Those that it tests through a value table count too. The proof takes each to mean what its name says.
    """
    catalog, behind = rulebook.catalog, {}
    others = catalog.reads.keys() - catalog.tables.keys()
    for invariant in (invariant for invariant in rulebook.invariants if invariant.label in proved):
        tables = catalog.closure(invariant.cells, known=others)
        tested = [*invariant.cells, *(name for table in tables for name in catalog.reads[table])]
        if labels := {name: catalog.label_of(name) for name in tested if name in catalog.expressions}:
            behind[invariant.label] = labels
    return behind


def _culprits(check: _Check) -> list[str]:
    return [check.layout.rules[number].id for number in (*sorted(check.fired), *sorted(check.fell))]


def _broken(check: _Check) -> Finding:
    layout, invariant, number = check.layout, check.invariant, min(check.fired)
    rule, ids = layout.rules[number], _culprits(check)
    case = layout.space.case(check.fired[number])
    message = f"The invariant “{invariant.label}” is broken: {title(rule)} {does(rule.instruction)}"
    lacking: list[str] = [name for name in invariant.spec.requires if name not in rule.instruction.requires]
    message += f", without {listing(lacking)}" if lacking else ""
    others = [f"{listing(ids[1:])} can break it too."] if ids[1:] else []
    return Finding(
        "invariant",
        "error",
        with_case(f"{message}.", case, *others),
        _advice(check, number, lacking),
        ids,
        layout.example(check.fired[number], number),
        subject=invariant.label,
        case=case,
    )


def _advice(check: _Check, number: int, lacking: list[str]) -> str:
    layout, rule = check.layout, check.layout.rules[number]
    box = layout.space.some_possible(check.fired[number])
    matching = 0 if box is None else layout.index.meeting(layout.space.point(box))
    for later in members(matching & ~below(number) & ~check.firing):
        if layout.rules[later].cells.keys() & check.invariant.cells.keys() - {"intent"}:
            return f"Move {title(layout.rules[later])} above {rule.id}: it would catch this example."
    if lacking:
        return (
            f"Require {listing(lacking)} in {rule.id}, or in a rule above it that applies {check.conditions}."
        )
    return f"Narrow {rule.id}, or put a rule above it that refuses {check.conditions}."


def _fallback(rule: Rule) -> str:
    assert rule.otherwise
    return action_title(rule.otherwise.action)


def _broken_by_fallback(check: _Check) -> Finding:
    number, label = min(check.fell), check.invariant.label
    rule = check.layout.rules[number]
    return Finding(
        "invariant",
        "error",
        f"The invariant “{label}” is broken: when a value is missing, {title(rule)} falls back to "
        f"{_fallback(rule)}, even {check.conditions}.",
        f"Make {rule.id} ask for the value instead, or narrow the invariant.",
        _culprits(check),
        check.fell[number],
        subject=label,
    )


def _undecided(check: _Check) -> Finding:
    label, ids = check.invariant.label, check.layout.ids(check.open)
    if check.open & check.firing:
        message, advice = f"the analysis ran out of budget on {listing(ids)}", SIMPLIFY
    else:
        message = f"the fallback of {listing(ids)} might break it when a value is missing"
        advice = "Ask for the value instead of falling back to that action, or narrow the invariant."
    return Finding(
        "undecided", "error", f"The invariant “{label}” is not proved: {message}.", advice, ids, subject=label
    )


def _blind_fallbacks(check: _Check, budget: Budget) -> list[Finding]:
    """Warn if a fallback can run while a field that the invariant tests is missing."""
    layout, label = check.layout, check.invariant.label
    for number in members(check.falling if check.invariant.cells else 0):
        with budget.part(8) as allowance:
            example = fallback_example(layout, number, check.box, (), allowance, thorough=False)
            known = example and example | table_values(layout.rulebook, example, check.invariant.cells)
            unknown = [name for name in check.invariant.cells if (known or {}).get(name) is None]
            if example is not None and unknown:
                rule = layout.rules[number]
                lacking = listing(field_title(layout.catalog, name) for name in unknown)
                message = (
                    f"{title(rule)} falls back to {_fallback(rule)} without {lacking}, "
                    f"so “{label}” cannot be checked at that moment."
                )
                advice = f"Make {rule.id} ask for the value instead, unless that action is safe without it."
                return [
                    Finding("blind_fallback", "warning", message, advice, [rule.id], example, subject=label)
                ]
    return []


def _vacuous(check: _Check) -> Finding:
    label = check.invariant.label
    message = f"The invariant “{label}” protects nothing: it applies {check.conditions}, which is never."
    return Finding("vacuous_invariant", "warning", message, "Correct its conditions.", subject=label)
