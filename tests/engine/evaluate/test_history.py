from decimal import Decimal

import pytest

from rules_app import engine
from tests.engine.books import book, evaluate

vouchers = book("""
fields:
  customer_id: {type: string, from: context, subject: true}
  amount: {type: number, from: user}
  today:
    type: number
    from: state
    expr: >-
      sum(history.filter(h, h.action == "VOUCHER" && h.status != "failed" && now - h.at < duration("24h"))
      .map(h, h.params.amount)) + amount
actions: {VOUCHER: {level: reversible, params: [amount]}}
rules:
  - {id: limit, when: {today: {gt: 200}}, action: ACT_REFUSE}
  - {id: give, action: VOUCHER}
""")
LINE = {"now": "2026-03-31T12:00:00Z", "context": {"customer_id": "c1"}, "entities": {"amount": 50}}


def voucher(amount, at="2026-03-31T08:00:00Z", status="succeeded"):
    return {"action": "VOUCHER", "params": {"amount": amount}, "status": status, "at": at}


@pytest.mark.parametrize(
    ("history", "rule"),
    [
        (None, "give"),
        ([], "give"),
        ([voucher(150)], "give"),
        ([voucher(100), voucher(Decimal("50.01"))], "limit"),
        ([voucher(151, status="unknown")], "limit"),
        ([voucher(151, status="failed")], "give"),
        ([voucher(151, at="2026-03-30T13:00:00+02:00")], "give"),
        ([voucher(151, at="2026-03-30 12:00:01")], "limit"),
        ([{"action": "TRACK"}], "give"),
    ],
)
def test_at_most_200_in_vouchers_are_given_in_a_day(history, rule):
    decision = evaluate(vouchers, history=history, **LINE).decision
    assert (decision.rule, decision.missing) == (rule, [])


@pytest.mark.parametrize("entry", [voucher(None), voucher(10, at=None), voucher(10) | {"params": {}}])
def test_a_past_voucher_that_cannot_be_counted_stops_the_next(entry):
    assert evaluate(vouchers, history=[entry], **LINE).decision.action is None


def test_live_history_is_that_of_the_subject():
    past = {"c1": [voucher(151) | {"facts": {}, "result": None, "conversation_id": "7"}], "c2": []}
    world = engine.World(history=past.__getitem__)
    assert evaluate(vouchers, world, **LINE).decision.rule == "limit"
    assert evaluate(vouchers, world, **LINE | {"context": {"customer_id": "c2"}}).decision.rule == "give"
    assert evaluate(vouchers, world, **LINE | {"context": {}}).decision.missing == ["customer_id"]
    assert vouchers.catalog.reads_history


def test_history_that_cannot_be_read_is_not_taken_for_empty():
    def history(subject):
        raise engine.Unavailable("there is too much of it")

    assert evaluate(vouchers, engine.World(history=history), **LINE).decision.reason == "state_unavailable"


def test_a_rule_sets_the_stage_that_a_later_turn_reads():
    rulebook = book("""
    fields: {offered: {type: boolean, from: state, expr: conversation.stage == "offered"}}
    rules:
      - {id: offer, when: {offered: false}, action: ACT_RETURN, stage: offered}
      - {id: cancel, action: ACT_HANDOFF}
    """)
    first = evaluate(rulebook)
    second = evaluate(rulebook, conversation={"stage": first.stage})
    assert (first.decision.rule, second.decision.rule, second.stage) == ("offer", "cancel", "")
