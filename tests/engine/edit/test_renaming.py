import re

import pytest

from rules_app import engine
from tests.engine.books import DESK, book

desk = book(DESK).document


@pytest.mark.parametrize(
    ("section", "old"),
    [
        ("fields", "order_id"),
        ("fields", "total"),
        ("fields", "customer_id"),
        ("fields", "status"),
        ("lookups", "order"),
        ("intents", "refund"),
        ("actions", "ACT_REFUND"),
        ("levels", "irreversible"),
    ],
)
def test_after_a_renaming_the_rulebook_builds_and_its_scenarios_pass(section, old):
    renamed = engine.rename(desk, section, old, "fresh")
    renamed[section]["fresh"] = renamed[section].pop(old)
    assert [result.failures for result in engine.build(renamed).run_scenarios()] == [[], [], []]
    assert desk == book(DESK).document


def test_renaming_a_rule_carries_into_scenarios():
    assert engine.rename(desk, "rules", "R5", "R6")["scenarios"][0]["expect"]["rule"] == "R6"


def test_renaming_a_value_changes_only_its_own_fields_cells_and_scenarios():
    document = book("""
    rules: [{id: R1, when: {status: {not: [paid, new]}, invoice: paid}, action: ACT_RETURN}]
    scenarios: [{given: {facts: {status: paid, invoice: paid}}, expect: {rule: null}}]
    """).document
    renamed = engine.rename_value(document, "status", "paid", "settled")
    assert renamed["rules"][0]["when"] == {"status": {"not": ["settled", "new"]}, "invoice": "paid"}
    assert renamed["scenarios"][0]["given"]["facts"] == {"status": "settled", "invoice": "paid"}


def test_a_constant_that_stands_in_for_a_field_follows_it():
    document = book(
        DESK.replace("action: ACT_TRACK,", "action: ACT_TRACK, params: {order_id: A0000},")
    ).document
    assert engine.rename(document, "fields", "order_id", "ref")["rules"][2]["params"] == {"ref": "A0000"}
    assert engine.rename_value(document, "order_id", "A0000", "A1")["rules"][2]["params"] == {
        "order_id": "A1"
    }


def assert_renames(marked, change, new, owner="x"):
    """What stands in «marks» must become `new`, and nothing else may change."""
    document = {"fields": {owner: {"expr": re.sub("[«»]", "", marked)}}}
    assert change(document)["fields"][owner]["expr"] == re.sub("«.*?»", new, marked)


@pytest.mark.parametrize(
    "marked",
    [
        "«total» > order.total && subtotal > 0 && 'total' != '' // total",
        "«total».all(total, total > 1) && «total» != []",
        "cel.bind(total, «total» + 1, total * 2)",
        "{'total': «total»}.total",
        "history.exists(h, h.params.«total» > «total» && h.result.total > 0)",
    ],
)
def test_renaming_a_field_leaves_keys_strings_and_shadowing_variables_alone(marked):
    assert_renames(marked, lambda document: engine.rename(document, "fields", "total", "due"), "due")


@pytest.mark.parametrize("new", ["line", "two words", "true"])
def test_a_name_that_an_expression_would_misread_is_refused(new):
    document = {"fields": {"x": {"expr": "lines.all(line, line < total)"}}}
    with pytest.raises(engine.InvalidValue, match="could not read"):
        engine.rename(document, "fields", "total", new)


@pytest.mark.parametrize(
    "marked",
    [
        "status == «'paid'» && invoice == 'paid'",
        "«'paid'» != status || order.status == 'paid' || 'paid' == order.status",
        "status in ['new', «\"paid\"», 'sent'] && invoice in ['paid']",
        "status == «'paid'» ? 'paid' : order['paid']",
        "lines.exists(status, status == 'paid') && status != \"'paid'\"",
        "history.exists(h, h.facts.status == «'paid'» && h.status == 'paid')",
    ],
)
def test_renaming_a_value_leaves_the_literals_of_other_fields_alone(marked):
    assert_renames(marked, lambda document: engine.rename_value(document, "status", "paid", "ok"), '"ok"')


@pytest.mark.parametrize(
    "marked",
    [
        "order.state == 'paid' ? «'paid'» : 'new'",
        "(order['paid'] ? 'new' : «'paid'»)",
        "{'paid': «'paid'», 'open': 'new'}[order.state]",
        "order.?state.orValue(«'paid'»)",
    ],
)
def test_renaming_a_value_changes_what_the_fields_own_expression_gives(marked):
    assert_renames(
        marked, lambda document: engine.rename_value(document, "status", "paid", "ok"), '"ok"', "status"
    )


def test_renaming_an_intent_or_an_action_carries_into_comparisons_with_it():
    marked = "intent == «'pay'» || conversation.last_intent == «'pay'» || conversation.stage == 'pay'"
    assert_renames(marked, lambda document: engine.rename(document, "intents", "pay", "buy"), '"buy"')
    marked = (
        "history[0].action == «'PAY'» || history.exists(h, h.action in [«'PAY'»] && h.result.kind == 'PAY')"
    )
    assert_renames(marked, lambda document: engine.rename(document, "actions", "PAY", "BUY"), '"BUY"')
