from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

from rules_app import engine
from tests.engine.books import book, evaluate

LINE = {
    "now": "2026-03-31T12:00:00Z",
    "entities": {"price": 25, "count": 25, "lines": [{"count": 5, "price": 5}]},
    "state": {"order": {"total": 25, "prices": [0.1, 0.2], "paid": 512.05, "text": "0.30", "n": 1}},
    "history": [{"params": {"count": 5, "price": 5}, "result": {"total": 5}}],
}


def facts_with(expr, kind):
    line = {"type": "object", "properties": {"count": "integer", "price": "number"}}
    fields = {
        "x": {"type": kind, "from": "state", "expr": expr},
        "price": {"type": "number", "from": "user"},
        "count": {"type": "integer", "from": "user"},
        "lines": {"type": "list", "from": "user", "items": line},
    }
    rulebook = engine.build({"lookups": {"order": {}}, "fields": fields, "rules": []})
    facts = rulebook.facts(rulebook.situation(LINE))
    facts.resolve(["x"])
    return facts


def value_of(expr, kind="number"):
    return facts_with(expr, kind).values["x"]


def test_a_refund_of_exactly_500_needs_approval_and_is_sent_as_500():
    rulebook = book("""
    lookups: {order: {}}
    fields: {amount: {type: number, from: state, expr: order.total - order.shipping}}
    actions: {REFUND: {level: reversible, params: [amount]}}
    rules:
      - {id: large, when: {amount: {gte: 500}}, action: REFUND, approval: true}
      - {id: small, action: REFUND}
    """)
    decision = evaluate(rulebook, state={"order": {"total": 512.05, "shipping": 12.05}}).decision
    assert (decision.requires, engine.dump_json(decision.params)) == (["approval"], '{"amount": 500.0}')


@pytest.mark.parametrize(
    ("expr", "number"),
    [
        ("512.05 - 12.05", "500"),
        ("20.5 - 20", "0.5"),
        ("price * 2 + count * 0.1", "52.5"),
        ("1.1 * 1.1", "1.21"),
        ("5.5 % 2 + -0.3 % 0.2", "1.4"),
        ("100 / 3.0 * 3", "100"),
        ("2 / 3.0", "0." + "6" * 33 + "7"),
        ("round(1.005 * 1, 2)", "1.01"),
        ("round(price / 3, 2)", "8.33"),
        ("math.floor(4.35 * 100) + math.ceil(0.07 * 100) + math.ceil(order.total)", "467"),
        ("math.round(2.5) + math.trunc(-1.9) + math.abs(-0.1) + math.sign(-0.1)", "1.1"),
        ("math.sqrt(0.01)", "0.1"),
        ("int(1.15 * 100)", "115"),
        ("double(order.text) - 0.1", "0.2"),
        ("price > 1 ? 1 : 2.5", "1"),
        ("(3 * 0.5) % 1.0", "0.5"),
        ("(price > 1 ? {'a': 1} : {'a': 2.5}).a", "1"),
        ("[5, 6][math.floor(1.5)] + optional.of(1).orValue(2.5)", "7"),
        ("[1, 0.5].sort()[0]", "0.5"),
        ("order.prices[order.n]", "0.2"),
        ("9223372036854775807 + 1", "9223372036854775808"),
        ("123456789012345678901234567890 * 10 + 0.5", "1234567890123456789012345678900.5"),
        ("0.10000000000000000001 - 0.1", "1e-20"),
    ],
)
def test_arithmetic_is_exact_and_numbers_mix(expr, number):
    assert value_of(expr) == Decimal(number)


@pytest.mark.parametrize(
    "expr",
    [
        "0.1 + 0.2 <= 0.3 && 0.1 + 0.2 == 0.3 && !(0.1 + 0.2 > 0.3)",
        "sum(order.prices) in [0.3] && 1 in [1.0] && 1.0 in {1: 'a'}",
        "[0.1 + 0.2, 1] == [0.3, 1.0] && {'a': 1} == {'a': 1.0} && [1] + [0.5] == [1.0, 0.5]",
        "9007199254740993 > 9007199254740992.0",
        "string(order.paid - 12.05) == '500' && string(1234567.5) == '1234567.5'",
        "'%.2f and %s'.format([2.675, 0.1 + 0.2]) == '2.68 and 0.3'",
        "type(price) == double && type(count) == int && type(order.total) == int",
    ],
)
def test_comparisons_and_conversions_are_exact(expr):
    assert value_of(expr, "boolean") is True


@pytest.mark.parametrize(
    ("expr", "number"),
    [
        ("order.total / 2", "12.5"),
        ("(order.total + 0) / 2", "12.5"),
        ("order.total / size(order.prices)", "12.5"),
        ("[order.total].map(t, t / 2)[0]", "12.5"),
        ("math.least(order.total + 1, 25) / 2", "12.5"),
        ("round(order.total, 0) / 2", "12.5"),
        ("sum([count]) / 2", "12.5"),
        ("price / 2", "12.5"),
        ("count / 2.0", "12.5"),
        ("lines[0].price / 2 + history[0].params.price / 2 + history[0].result.total / 2", "7.5"),
        ("count / 2", "12"),
        ("-25 / 2", "-12"),
        ("int(order.total) / 2", "12"),
        ("size('abc') / 2", "1"),
        ("lines[0].count / 2 + history[0].params.count / 2", "4"),
    ],
)
def test_only_declared_integers_sizes_and_literals_divide_as_integers(expr, number):
    assert value_of(expr) == Decimal(number)


def test_random_arithmetic_agrees_with_fractions():
    random = Random(0)

    def term(depth):
        if not depth:
            text = f"{random.randrange(1, 10 ** random.randrange(1, 22))}.{random.randrange(100):02}"
            return text, Fraction(text)
        (left, one), (right, other) = term(depth - 1), term(depth - 1)
        sign, value = random.choice([("+", one + other), ("-", one - other), ("*", one * other)])
        sign, value = ("/", one / other) if other and random.random() < 0.3 else (sign, value)
        return f"({left} {sign} {right})", value

    for _ in range(60):
        source, value = term(3)
        assert value_of(f"{source} * {value.denominator} == {value.numerator}", "boolean"), source


@pytest.mark.parametrize("expr", ["math.round(2.5, 1)", "int(1, 2.5)", "round(1.5 * 2)", "1.5 + 'a'"])
def test_mixing_numbers_does_not_excuse_a_wrong_call(expr):
    with pytest.raises(engine.InvalidRulebook, match=r"overload|no such function"):
        value_of(expr)


def doubling(start, step, end):
    """Each `x` is made from the one before it, 26 times."""
    return f"lists.range(1).map(x, {start})" + f".map(x, {step})" * 26 + f".map(x, {end})[0]"


@pytest.mark.parametrize(
    ("expr", "why"),
    [
        ("price % 0 > 1", "modulus by zero"),
        ("order.total / 0.0 > 1", "divide by zero"),
        ("double('NaN') > 1", "is not a number"),
        ("math.sqrt(-1) > 1", "no square root"),
        ("double('1e999999999') > 1", "out of range"),
        ("now + duration('87000000h') > now", "out of range"),
        (doubling("3", "x * x", "x > 1"), "out of range"),
        (doubling("3.5", "x * x", "x > 1"), "out of range"),
        (doubling("'abcd'", "x + x", "x == ''"), "more than 1,000,000 values"),
        (doubling("[1]", "x + x", "x == []"), "more than 1,000,000 values"),
        (doubling("[1]", "dyn([x, x])", "x == x"), "more than 1,000,000 values"),
        (doubling("'aa'", "x.replace('a', x)", "x == ''"), "more than 1,000,000 values"),
    ],
    ids=lambda text: text[:40],
)
def test_what_has_no_answer_or_would_take_too_long_fails_and_says_why(expr, why):
    gap = facts_with(expr, "boolean").gaps["x"]
    assert gap.unavailable
    assert why in gap.why
