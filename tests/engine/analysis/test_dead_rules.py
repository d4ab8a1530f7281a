from decimal import Decimal

import pytest

from rules_app import engine
from tests.engine.analysis.books import findings, simulate, table


def dead(rulebook):
    return [finding.rules for finding in findings(rulebook, "dead_rule")]


def test_a_rule_covered_only_by_several_together_names_them_and_blocks():
    rulebook = table(
        ({"total": {"lt": 100}}, "ACT_A"),
        ({"total": 5000}, "ACT_A"),
        ({"total": {"gte": 100}}, "ACT_B"),
        ({"total": {"gt": 50, "lt": 200}}, "ACT_C"),
    )
    (finding,) = engine.analyze(rulebook).blocking
    assert finding.rules == ["R4", "R1", "R3"]
    assert "R1 and R3 together" in finding.message
    assert engine.dead_rule_ids(rulebook) == ["R4"]


@pytest.mark.parametrize(
    ("kind", "low", "high", "between"),
    [
        ("integer", 1, 2, None),
        ("integer", 1, 3, 2),
        ("integer", Decimal("1.2"), Decimal("1.8"), None),
        ("integer", Decimal("-0.5"), Decimal("0.5"), 0),
        ("number", 1, 2, Decimal("1.5")),
        ("number", 10**60, 10**60 + 1, Decimal(f"{10**60}.5")),
        ("number", 10**224, 10**224 + 1, None),
        ("date", "2025-02-28", "2025-03-01", None),
        ("date", "2024-02-28", "2024-03-01", "2024-02-29"),
    ],
)
def test_a_catch_all_lives_only_if_a_value_lies_between_the_bounds_above_it(kind, low, high, between):
    halves = [({"x": {"lte": low}}, "ACT_A"), ({"x": {"gte": high}}, "ACT_B")]
    fields = {"x": {"type": kind}}
    assert bool(dead(table(*halves, ({}, "ACT_C"), fields=fields))) == (between is None)
    examples = [gap.example["x"] for gap in findings(table(*halves, fields=fields), "gap")]
    assert examples == ([] if between is None else [between])


def test_a_rule_that_can_match_nothing_is_dead_and_has_no_example():
    (finding,) = findings(
        table(({"n": {"gt": 1, "lt": 2}}, "ACT_A"), fields={"n": {"type": "integer"}}), "dead_rule"
    )
    assert (finding.rules, finding.example) == (["R1"], None)
    assert "no value fits" in finding.message


def test_a_row_for_null_lives_below_rows_for_every_number():
    rows = [({"n": {"gte": 1}}, "ACT_A"), ({"n": {"lt": 1}}, "ACT_B"), ({"n": None}, "ACT_C")]
    assert engine.analyze(table(*rows)).findings == []


def test_a_disabled_rule_neither_covers_nor_dies():
    off = {"disabled": True}
    assert dead(table(({}, "ACT_A", off), ({}, "ACT_B"), ({}, "ACT_C", off))) == []


def test_rules_below_one_with_no_conditions_each_blame_it_unless_they_are_dead_anyway():
    rulebook = table(
        ({"n": 1}, "ACT_A"),
        ({}, "ACT_B"),
        ({"n": 2}, "ACT_B"),
        ({"n": [1, 3]}, "ACT_A"),
        ({"n": 1}, "ACT_A"),
    )
    found = findings(rulebook, "dead_rule")
    assert [one.rules for one in found] == [["R3", "R2"], ["R4", "R2"], ["R5", "R1"]]
    assert [one.to_data().get("catch_all") for one in found] == ["R2", "R2", None]
    assert {one.advice for one in found[:2]} == {
        "Give R2 conditions, or move it down to the end of the table."
    }
    assert [simulate(rulebook, one.example).rule for one in found] == ["R2", "R2", "R1"]


def test_examples_below_a_rule_with_no_conditions_pass_its_prechecks():
    rulebook = table(
        ({}, "ACT_A"),
        ({"n": 1}, "ACT_REFUSE"),
        fields={"n": {"type": "integer"}, "stock": {"type": "integer"}},
        actions={"ACT_A": {"level": "none", "prechecks": [{"expr": "stock > 7"}]}},
    )
    (finding,) = findings(rulebook, "dead_rule")
    assert simulate(rulebook, finding.example).action == "ACT_A"
