"""The examples' tables over every combination of column values, with fields taken as independent."""

from copy import deepcopy
from itertools import product

import pytest

from rules_app import engine
from rules_app.examples import EXAMPLES, ORDER_ASSISTANT, RETAIL
from tests.examples.shop_client import load


def each_of(*examples):
    return pytest.mark.parametrize("example", examples, ids=lambda example: example.slug)


def values_of(rulebook, name):
    spec = rulebook.catalog.fields[name]
    if spec.type == "string":
        cells = [part.cells[name] for part in (*rulebook.rules, *rulebook.invariants) if name in part.cells]
        return {"something unlisted", *(term for cell in cells for term in cell.terms)}
    return {"boolean": (True, False), "enum": spec.values}[spec.type]


def winners(rulebook):
    """A column that no rule of an intent tests is left out: it could hold anything."""
    for intent in rulebook.catalog.intents:
        names = [name for name in rulebook.columns_for(intent) if name != "intent"]
        for combination in product(*(values_of(rulebook, name) for name in names)):
            values = dict(zip(names, combination, strict=True), intent=intent)
            yield values, rulebook.winner(values)


def breaks(invariant, values, instruction):
    spec, action = invariant.spec, instruction.action.name
    if not all(cell.matches(values[name]) for name, cell in invariant.cells.items() if name in values):
        return False
    return action in spec.never or (
        action == spec.action and bool({*spec.requires} - {*instruction.requires})
    )


def broken_invariants(rulebook):
    return {
        invariant.label
        for values, rule in winners(rulebook)
        for invariant in rulebook.invariants
        if rule and breaks(invariant, values, rule.instruction)
    }


@each_of(*EXAMPLES)
def test_every_scenario_passes(example):
    results = load(example.rulebook).run_scenarios()
    assert results
    assert {result.scenario.label: result.failures for result in results if not result.passed} == {}


@each_of(*EXAMPLES)
def test_the_rulebook_uses_only_its_example_s_connection(example):
    catalog = load(example.rulebook).catalog
    runs = [action.spec.run for action in catalog.actions.values() if action.spec.run]
    lookups = [lookup.spec for lookup in catalog.lookups.values()]
    assert {part.connection for part in (*runs, *lookups)} == {example.connection}


@each_of(ORDER_ASSISTANT, RETAIL)
def test_every_rule_is_reached_by_a_scenario(example):
    rulebook = load(example.rulebook)
    reached = {result.decision.rule for result in rulebook.run_scenarios()}
    assert reached == {rule.id for rule in rulebook.rules}


@each_of(ORDER_ASSISTANT, RETAIL)
def test_no_rule_is_dead_and_no_input_reaches_the_fallback(example):
    rulebook = load(example.rulebook)
    assert {rule and rule.id for _, rule in winners(rulebook)} == {rule.id for rule in rulebook.rules}


@each_of(ORDER_ASSISTANT, RETAIL)
def test_every_invariant_holds(example):
    assert broken_invariants(load(example.rulebook)) == set()


@each_of(ORDER_ASSISTANT, RETAIL)
def test_moving_the_ownership_rule_to_the_bottom_breaks_its_invariant(example):
    document = deepcopy(load(example.rulebook).document)
    document["rules"].sort(key=lambda rule: "own_order" in rule["when"])
    assert broken_invariants(engine.build(document)) == {"Nobody acts on another customer's order"}
