from decimal import Decimal

import pytest

from rules_app import engine
from tests.engine.books import problems

ORDER = {
    "total": Decimal("19.99"),
    "exact": Decimal("0.10000000000000000001"),
    "text": "5000",
    "gone": None,
    "at": "2026-03-31 14:30:00",
    "lines": [{"price": Decimal("0.1")}, {"price": Decimal("0.2")}],
    "none": [],
}


def document(expr, kind="boolean", optional=False):
    return {
        "timezone": "Asia/Shanghai",
        "lookups": {"order": {}},
        "fields": {
            "x": {"type": kind, "from": "state", "expr": expr, "optional": optional},
            "day": {"type": "date", "from": "user"},
            "price": {"type": "number", "from": "user"},
            "type": {"type": "string", "from": "user"},
            "absent": {"type": "string", "from": "user"},
            "also_absent": {"type": "string", "from": "context"},
            "double_price": {"type": "number", "from": "state", "expr": "price * 2.0"},
        },
        "rules": [],
    }


def derive(expr, kind="boolean", optional=False, now="2026-03-31T20:00:00Z"):
    """The value of the expression, or the gap that it leaves."""
    rulebook = engine.build(document(expr, kind, optional))
    entities = {"day": "2026-03-01", "price": 20, "type": "gift"}
    facts = rulebook.facts(rulebook.situation({"now": now, "entities": entities, "state": {"order": ORDER}}))
    facts.resolve(["x"])
    return facts.values["x"] if "x" in facts.values else facts.gaps["x"]


@pytest.mark.parametrize(
    "expr",
    [
        "sum([0.1, 0.2]) <= 0.3",
        "sum(order.lines.map(line, line.price)) == 0.3",
        "sum(order.none) + price == 20.0 && sum([1, 2.5]) == 3.5",
        "sum(order.none) + 1 == 1",
        "order.total > 19 && 2.5 > 2",
        "double_price == 40.0",
        "now - local_time(order.at) == duration('13h30m')",
        "local_time('2026-03-31T20:00:00Z') == now",
        "day == timestamp('2026-02-28T16:00:00Z')",
        "type == 'gift'",
        "order.?nothing.orValue(true) && !has(order.nothing)",
        "cel.bind(absent, 2, absent == 2) && [1].all(price, price == 1)",
        "'absent'.upperAscii() == 'ABSENT' // also_absent",
        "math.greatest(1, 2) == 2 && [2, 1].sort() == [1, 2]",
        "conversation.turns == 0 && conversation.stage == null",
    ],
)
def test_an_expression_holds(expr):
    assert derive(expr) is True


@pytest.mark.parametrize(
    ("expr", "number"),
    [
        ("round(2.675, 2)", "2.68"),
        ("round(-2.5, 0)", "-3"),
        ("round(1250, -2)", "1300"),
        ("sum([1569944950004, 1])", "1569944950005"),
        ("order.exact", "0.10000000000000000001"),
    ],
)
def test_numbers_are_rounded_summed_and_copied_in_decimal(expr, number):
    assert derive(expr, "number") == Decimal(number)


@pytest.mark.parametrize(
    ("expr", "day"), [("now", "2026-04-01"), ("day + duration('48h')", "2026-03-03"), ("day", "2026-03-01")]
)
def test_a_time_becomes_a_date_in_the_rulebooks_time_zone(expr, day):
    assert derive(expr, "date") == day


def test_a_now_without_an_offset_is_in_the_rulebooks_time_zone():
    assert derive("now == timestamp('2026-03-31T00:00:00Z')", now="2026-03-31 08:00:00") is True


def test_the_engine_has_no_clock():
    assert derive("now > day", now=None).unavailable


@pytest.mark.parametrize(
    "expr",
    [
        "order.nothing",
        "order.nothing > 1",
        "order.gone.deeper == 1",
        "order.gone > 1",
        "!order.gone",
        "order.gone ? true : false",
        "order.gone.all(x, x > 1)",
        "order.lines[5].price > 1",
        "local_time(order.gone) < now",
    ],
)
def test_reading_into_a_null_or_an_absent_key_leaves_no_value(expr):
    gap = derive(expr)
    assert (gap.roots, gap.unavailable) == (("x",), False)
    assert derive(expr, optional=True) is None


def test_two_missing_fields_are_not_equal():
    assert derive("absent == also_absent", optional=True).roots == ("absent", "also_absent")


@pytest.mark.parametrize(
    ("expr", "kind", "why"),
    [
        ("order.text > 1000", "boolean", "No matching overloads"),
        ("1 / 0", "integer", "divide by zero"),
        ("1.0 / 0.0", "number", "not a finite number"),
        ("lists.range(20000).all(n, n >= 0)", "boolean", "more than 10,000 elements"),
        ("local_time(order.text) < now", "boolean", "is not a time"),
        ("sum([order.text])", "number", "expected a number"),
        ("order.total", "integer", "expected a whole number"),
        ("order.?total", "number", "orValue"),
        ("[order.?total]", "list", "orValue"),
        ("timestamp('9999-12-31T23:00:00Z')", "date", "outside the calendar"),
    ],
)
def test_any_other_failure_makes_even_an_optional_field_unavailable(expr, kind, why):
    gap = derive(expr, kind, optional=True)
    assert gap.unavailable
    assert why in gap.why


@pytest.mark.parametrize(
    ("expr", "hint"),
    [
        ("prise > 1", "did you mean `price`?"),
        ("price >", "Syntax error"),
        ("2.5 * 'two' > 1", "no matching overload"),
        ("round(2.5) > 1", "no such function that takes these arguments"),
        ("!x", "depends on itself"),
        ("true || " * 2000 + "true", "split it"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_expression_is_refused_with_a_hint(expr, hint):
    (problem,) = problems(document(expr))
    assert problem.startswith("field x")
    assert hint in problem


@pytest.mark.parametrize("text", ["v0", "frame", "\\n raise SystemExit", "\\') or (\\'", "{0}", "%s"])
def test_a_literal_that_looks_like_python_stays_text(text):
    meant = text.replace("\\n", "\n").replace("\\'", "'")
    assert derive(f"{{'{text}': ['{text}']}}['{text}'].map(read, '%s'.format([read]))[0]", "string") == meant


def test_an_expression_may_nest_more_deeply_than_python_blocks_do():
    expr = "sum([a0, a11, price])"
    for level in reversed(range(12)):
        expr = (
            f"[{level}].map(a{level}, a{level} >= 0 ? {expr} : 0)[0]"
            if level % 11
            else f"cel.bind(a{level}, {level}, {expr})"
        )
    assert derive(expr, "number") == 31
