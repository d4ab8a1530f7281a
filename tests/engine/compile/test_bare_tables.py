import pytest

from rules_app import engine
from tests.engine.books import book, evaluate, gist, problems

table = book("""
rules:
  - {id: R1, when: {intent: query, known: true}, action: ACT_QUERY, fallback: ASK_ORDER_ID}
  - {id: R2, when: {intent: refund, total: [{lt: 5}, null], country: [no, 007]}, action: ACT_REFUSE}
""")


def test_fields_are_inferred_from_the_cells():
    assert table.document["fields"] == {
        "known": {"type": "boolean", "from": "context"},
        "total": {"type": "number", "from": "context", "optional": True},
        "country": {"type": "string", "from": "context"},
        "order_id": {"type": "string", "from": "user"},
    }


def test_an_undeclared_action_counts_as_irreversible():
    decision = table.decide({"intent": "query", "known": True})
    assert (decision.outcome, decision.requires) == ("hold", ["confirmation"])
    assert table.catalog.actions["ACT_QUERY"].effect


def test_a_fallback_may_ask_for_a_field_that_no_cell_names():
    assert gist(table.decide({"intent": "query"})) == (
        "R1",
        "ask",
        "ASK_ORDER_ID",
        "missing_value",
        ["known"],
    )


def test_facts_and_intents_that_no_rule_names_are_ignored():
    facts = {"intent": "dance", "weather": ["wet"]}
    assert table.decide(facts).reason == evaluate(table, facts=facts).decision.reason == "no_match"


def test_an_inferred_type_is_enforced():
    with pytest.raises(engine.InvalidInput, match="total: expected a number"):
        table.decide({"intent": "query", "known": True, "total": "3"})


def test_cells_that_disagree_on_a_type_are_refused():
    found = problems("rules: [{id: A, when: {n: 1}, action: X}, {id: B, when: {n: true}, action: X}]")
    assert "rule B, when.n: `true` is a boolean, but an earlier cell makes this field a number" in found[0]


def test_a_section_that_is_present_is_never_added_to():
    assert len(problems("{fields: {}, actions: {}, rules: [{id: A, when: {n: 1}, action: X}]}")) == 2


def test_an_export_stays_valid_when_a_scenario_gives_facts_that_no_rule_names():
    rulebook = book("""
    rules: [{id: R1, when: {vip: true}, action: PAY}]
    scenarios: [{given: {facts: {vip: true, weather: wet}}, expect: {rule: R1}}]
    """)
    assert engine.build(rulebook.document).run_scenarios()[0].passed
