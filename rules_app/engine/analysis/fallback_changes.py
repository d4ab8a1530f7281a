"""Changes to what a rule does when a value is missing, which no complete input shows."""

from collections.abc import Hashable, Iterator
from functools import cache
from operator import attrgetter

from ..compile.rules import Rule
from ..parse.values import comparable
from ..rulebook import Rulebook
from .behaviour import behaviour, loosens
from .behaviour_changes import outcome_data
from .budget import Budget
from .changes import Change
from .examples import Example, known_to, simulate
from .layout import Layout
from .missing_values import STEPS_PER_DECISION, waiting_inputs
from .phrases import action_title, field_title, title


def fallback_changes(
    old: Rulebook, new: Rulebook, reported: set[str], budget: Budget
) -> tuple[list[Change], bool]:
    """Returns the changes of fallback, and whether any is undecided.

    A rule that is added or removed is left out if its id is among those already `reported`.
    """
    pairs = [
        pair
        for pair in _pairs(old, new)
        if all(pair) or reported.isdisjoint(rule.id for rule in pair if rule)
    ]
    layout_of = cache(lambda rulebook: Layout(rulebook, budget))

    def witness(number: int, allowance: Budget) -> Example | None:
        before, after = pairs[number]
        rulebook, rule = (new, after) if after and after.spec.fallback else (old, before)
        layout = layout_of(rulebook)
        place = next(place for place, other in enumerate(layout.rules) if other is rule)
        for facts in waiting_inputs(layout, place, layout.space.everything, (), allowance, thorough=False):
            allowance.spend(2 * STEPS_PER_DECISION)
            results = [simulate(version, facts) for version in (old, new)]
            decisions = [result[0] for result in results if result]
            waits = rule and any(decision.rule == rule.id and decision.missing for decision in decisions)
            if waits and len({comparable(outcome_data(decision, "")) for decision in decisions}) == 2:
                return facts
        return None

    examples, left_open = budget.share(range(len(pairs)), witness)
    changes = [
        _change(old, new, *pair, examples.get(number))
        for number, pair in enumerate(pairs)
        if all(pair) or examples.get(number) is not None
    ]
    return changes, any(not all(pairs[number]) for number in left_open)


def _pairs(old: Rulebook, new: Rulebook) -> Iterator[tuple[Rule | None, Rule | None]]:
    """The old and new version of each rule whose fallback changed, matched by content or else by id."""
    if not any(rule.spec.fallback for rulebook in (old, new) for rule in rulebook.enabled_rules):
        return
    before, after = ({rule.id: rule for rule in rulebook.enabled_rules} for rulebook in (old, new))
    for key in (lambda rule: (_content(rule), rule.spec.fallback), _content, attrgetter("id")):
        successors: dict[Hashable, list[Rule]] = {}
        for rule in after.values():
            successors.setdefault(key(rule), []).append(rule)
        for rule in list(before.values()):
            if alike := successors.get(key(rule)):
                successor = after.pop(alike.pop(0).id)
                del before[rule.id]
                if rule.spec.fallback != successor.spec.fallback:
                    yield rule, successor
    yield from ((rule, None) for rule in before.values() if rule.spec.fallback)
    yield from ((None, rule) for rule in after.values() if rule.spec.fallback)


def _content(rule: Rule) -> Hashable:
    return frozenset(rule.cells.items()), behaviour(rule.instruction)


def _change(
    old: Rulebook, new: Rulebook, before: Rule | None, after: Rule | None, example: Example | None
) -> Change:
    rule = after or before
    assert rule
    results = [None if example is None else simulate(rulebook, example) for rulebook in (old, new)]
    outcomes = [outcome_data(*result) if result else None for result in results]
    return Change(
        "fallback",
        f"When {title(rule)} lacks a value: before, {_clause(old, before)}; now {_clause(new, after)}.",
        loosens(before.otherwise if before else None, after.otherwise if after else None),
        list(dict.fromkeys(side.id for side in (before, after) if side)),
        outcomes[0],
        outcomes[1],
        rule.to_data().get("when", {}),
        example,
        example and known_to(old, example),
        example and known_to(new, example),
    )


def _clause(rulebook: Rulebook, rule: Rule | None) -> str:
    if rule is None:
        return "there is no such rule"
    if rule.asks:
        return f"it asks for {field_title(rulebook.catalog, rule.asks)}"
    if rule.otherwise:
        return f"it falls back to {action_title(rule.otherwise.action)}"
    return "it has no fallback of its own"
