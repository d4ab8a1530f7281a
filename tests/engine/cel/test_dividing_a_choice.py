from decimal import Decimal

import pytest

from rules_app import engine
from tests.engine.cel.test_exact_numbers import value_of


@pytest.mark.parametrize(
    "choice",
    [
        "count > 0 ? 25 : order.total",
        "count < 0 ? 12.5 : 25",
        "count < 0 ? price * 2 : count",
        "count < 0 ? 0.5 : count < 9 ? 9 : 25",
        "order.?deposit.orValue(25)",
        "{'gold': 12.5, 'silver': 25}['silver']",
        "[12.5, 25][1]",
    ],
)
def test_an_integer_that_stands_in_for_an_amount_halves_as_the_amount_would(choice):
    assert value_of(f"({choice}) / 2") == Decimal("12.5")


@pytest.mark.parametrize(
    "choice",
    [
        "price > 0 ? 25 : count",
        "price > 0 ? 25 : size(order.prices)",
        "price > 0 ? 25 : int(order.total)",
        "price > 0 ? 25 : lines[0].count",
        "{'gold': 30, 'silver': 25}['silver']",
        "{'count': 25, 'price': 1.5}.count",
        "[3].map(price, true ? 25 : price)[0]",
    ],
)
def test_a_choice_between_integers_divides_as_an_integer(choice):
    assert value_of(f"({choice}) / 2") == 12


@pytest.mark.parametrize(
    ("expr", "is_reported"),
    [
        ("price * (15 / 100)", True),
        ("math.ceil(count / 4)", True),
        ("round(size(order.lines) / 4, 2)", True),
        ("count * 50 / 3", True),
        ("price * 15 / 100", False),
        ("price * (100 / 4)", False),
        ("math.ceil(count / 4.0)", False),
        ("price * (count / 7)", False),
        ("int(count / 4)", False),
        ("order.total / 2", False),
    ],
)
def test_a_division_that_drops_a_fraction_which_is_wanted_is_reported(expr, is_reported):
    fields = {
        "x": {"type": "number", "from": "state", "expr": expr},
        "price": {"type": "number", "from": "user"},
        "count": {"type": "integer", "from": "user"},
    }
    findings = engine.analyze(
        engine.build({"lookups": {"order": {}}, "fields": fields, "rules": []})
    ).findings
    assert [one.subject for one in findings if one.kind == "dropped_fraction"] == ["x"] * is_reported
