from decimal import Decimal

import pytest

from rules_app import engine
from tests.engine.books import evaluate

LONG = Decimal("200.00000000000000000001")


def limit(expr, **amount):
    return engine.build(
        {
            "lookups": {"order": {}},
            "fields": {"amount": amount, "spent": {"type": "number", "from": "state", "expr": expr}},
            "rules": [
                {"id": "over", "when": {"spent": {"gt": 200}}, "action": "ACT_REFUSE"},
                {"id": "within", "action": "ACT_RETURN"},
            ],
        }
    )


@pytest.mark.parametrize(("source", "key"), [("user", "entities"), ("context", "context")])
@pytest.mark.parametrize(
    ("spec", "expr", "value", "reason"),
    [
        ({"type": "number"}, "sum([]) + amount", LONG, "refused"),
        ({"type": "number"}, "sum([]) + amount", 2**53 + 1, "refused"),
        ({"type": "integer"}, "sum([amount])", 2**63 + 1, "refused"),
        ({"type": "list", "items": "number"}, "sum(amount)", [LONG], "refused"),
        (
            {"type": "object", "properties": {"a": "number"}},
            "amount.a + 0.0",
            {"a": LONG},
            "refused",
        ),
        ({"type": "number"}, "sum([]) + amount", Decimal("199.990000000000000000"), "matched"),
        ({"type": "number"}, "sum([]) + amount", 0.1 + 0.2, "matched"),
        ({"type": "number"}, "sum([]) + amount", 10**30, "refused"),
        ({"type": "integer"}, "sum([amount])", 2**53 + 1, "refused"),
    ],
)
def test_an_expression_sees_every_digit_of_an_input(source, key, spec, expr, value, reason):
    evaluation = evaluate(limit(expr, **spec, **{"from": source}), **{key: {"amount": value}})
    assert evaluation.decision.reason == reason


def test_a_precheck_and_a_cell_both_compare_it_exactly():
    rulebook = engine.build(
        {
            "fields": {"amount": {"type": "number", "from": "user"}},
            "actions": {"ACT_PAY": {"level": "none", "prechecks": [{"expr": "amount <= 200.0"}]}},
            "rules": [
                {"id": "R1", "when": {"intent": "pay"}, "action": "ACT_PAY"},
                {"id": "R2", "when": {"amount": {"gt": 200}}, "action": "ACT_REFUSE"},
            ],
        }
    )
    reasons = [rulebook.decide({"intent": intent, "amount": LONG}).reason for intent in ("pay", "other")]
    assert reasons == ["precheck_failed", "refused"]


def test_a_lookups_long_number_is_not_rounded():
    rulebook = limit("order.total + 0.0", type="number", **{"from": "user"})
    assert evaluate(rulebook, state={"order": {"total": LONG}}).decision.rule == "over"
