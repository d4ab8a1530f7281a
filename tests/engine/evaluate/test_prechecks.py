import pytest

from tests.engine.books import DESK, book, evaluate, gist, refund

desk = book(DESK)
FACTS = {"intent": "refund", "order_id": "A1001", "order_exists": True, "own_order": True}
FACTS |= {"status": "paid", "total": 20}


def test_a_failed_precheck_replies_with_its_message_and_fires_nothing():
    evaluation = evaluate(desk, **refund(refunded=True))
    assert gist(evaluation.decision) == ("R5", "reply", None, "precheck_failed", [])
    assert evaluation.reply == "Order A1001 is already refunded."


@pytest.mark.parametrize("value", [False, None, 1, "true", [True]])
def test_a_precheck_passes_only_on_true(value):
    rulebook = book(DESK.replace("!order.refunded", "order.open"))
    assert evaluate(rulebook, **refund(open=value)).decision.reason == "precheck_failed"
    assert evaluate(rulebook, **refund(open=True)).decision.outcome == "hold"


def test_a_precheck_that_errs_makes_the_state_unavailable():
    assert evaluate(desk, **refund(refunded="no")).decision.reason == "state_unavailable"


def test_a_precheck_whose_lookup_was_not_supplied_makes_the_state_unavailable():
    assert gist(desk.decide(FACTS)) == ("R5", "reply", None, "state_unavailable", [])


def test_a_precheck_asks_for_a_field_that_it_lacks():
    rulebook = book("""
    fields: {age: {type: integer, from: user}}
    actions: {SELL: {level: reversible, prechecks: [{expr: age >= 18}]}}
    rules: [{id: R1, action: SELL}]
    """)
    assert gist(rulebook.decide({})) == ("R1", "ask", None, "missing_value", ["age"])


def test_a_simulation_may_assume_only_the_prechecks_that_lack_their_state():
    assumed = evaluate(desk, facts=FACTS, assume_prechecks=True)
    assert (assumed.decision.outcome, assumed.prechecks[0]["result"]) == ("hold", "assumed")
    assert evaluate(desk, **refund(refunded=True), assume_prechecks=True).decision.reason == "precheck_failed"
