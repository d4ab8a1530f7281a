from dataclasses import astuple
from decimal import Decimal
from itertools import product
from math import inf, nextafter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from tests.effort import cases
from tests.engine.books import DESK, book
from tests.engine.tables import VALUES, accepts, answer, is_missing, obvious_decision, tables_with_facts


def by_source(table, facts):
    def given_by(source):
        return {name: facts.get(name) for name, field in table["fields"].items() if field["from"] == source}

    return engine.Situation(
        facts.get("intent"), entities=given_by("user"), context=given_by("context"), facts=given_by("state")
    )


@cases(400)
@given(tables_with_facts())
def test_the_matcher_agrees_with_a_slow_and_obvious_one(case):
    table, inputs = case
    rulebook = engine.build(table)
    for facts in inputs:
        direct, evaluated = rulebook.decide(facts), rulebook.evaluate(by_source(table, facts)).decision
        assert answer(**direct.to_data()) == obvious_decision(table, facts)
        assert engine.dump_json(direct.to_data()) == engine.dump_json(evaluated.to_data())


@cases(200)
@given(tables_with_facts())
def test_whatever_fires_on_partial_data_is_what_every_completion_gives(case):
    table, inputs = case
    rulebook = engine.build(table)
    for facts in inputs:
        partial = rulebook.decide(facts)
        if partial.reason == "missing_value":
            continue
        missing = [name for name in ["intent", *table["fields"]] if is_missing(table, facts, name)]
        for values in product(*(VALUES[name] for name in missing)):
            complete = rulebook.decide(facts | dict(zip(missing, values, strict=True)))
            assert complete.to_data() | {"rule": None} == partial.to_data() | {"rule": None}


def result(decide):
    try:
        return decide()
    except engine.InvalidInput as error:
        return error.field


LOOSE = book(DESK.replace("prechecks:", "# prechecks:"))
RIGHT = {
    "intent": ["refund", "track", "refund_order", "chitchat"],
    "order_id": ["A1001"],
    "note": ["thanks"],
    "order_exists": [True, False],
    "own_order": [True, False],
    "status": ["paid", "shipped"],
    "total": [20, 500, 500.01],
}
ODD = st.sampled_from([None, None, None, "5", 1, True, [], float("nan"), 1e-300, 10**230, "\x00"])


@cases(400)
@given(
    st.fixed_dictionaries({name: st.sampled_from(values) for name, values in RIGHT.items()}),
    st.sets(st.sampled_from(list(RIGHT)), max_size=2),
    st.dictionaries(st.sampled_from([*RIGHT, "customer_id", "stranger"]), ODD, max_size=1),
)
def test_decide_agrees_with_evaluate_on_derived_and_wrong_facts(right, left_out, odd):
    facts = {name: value for name, value in right.items() if name not in left_out} | odd
    evaluated = result(lambda: LOOSE.evaluate(engine.Situation(facts=facts)).decision)
    assert result(lambda: LOOSE.decide(facts)) == evaluated


def test_a_prepared_decision_has_every_attribute():
    rulebook = engine.build({"rules": [{"id": "R1", "action": "PAY"}]})
    assert astuple(rulebook.decide({})) == astuple(rulebook.evaluate(engine.Situation()).decision)


@pytest.mark.parametrize("bound", ["0", "0.1", "0.10000000000000000001", "-2.5", "1e-100", "1e15", "500"])
@pytest.mark.parametrize("test", ["gt", "gte", "lt", "lte"])
def test_the_floats_nearest_a_bound_match_as_the_decimals_that_they_print_as(bound, test):
    cell, nearest = {test: Decimal(bound)}, float(bound)
    rulebook = engine.build({"rules": [{"id": "R1", "when": {"size": cell}, "action": "ACT_RETURN"}]})
    for size in (nextafter(nearest, -inf) if nearest else -1e-99, nearest, nextafter(nearest or 1e-99, inf)):
        assert (rulebook.decide({"size": size}).rule == "R1") == accepts(cell, size)


@pytest.mark.parametrize("params", [{"tag": "a"}, {"tags": ["a"]}])
def test_changing_a_decision_does_not_change_the_next(params):
    rulebook = engine.build({"rules": [{"id": "R1", "action": "PAY", "params": params}]})
    first = rulebook.decide({})
    first.params.setdefault("tags", []).append("b")
    first.requires.clear()
    assert (rulebook.decide({}).params, rulebook.decide({}).requires) == (params, ["confirmation"])


def test_every_row_of_a_long_table_can_win():
    rules = [{"id": str(n), "when": {"size": {"lte": n}}, "action": "ACT_RETURN"} for n in range(2000)]
    rulebook = engine.build({"rules": rules})
    assert [rulebook.decide({"size": n - 0.5}).rule for n in range(2001)] == [*map(str, range(2000)), None]
