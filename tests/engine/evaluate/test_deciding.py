import pytest

from rules_app import engine
from tests.engine.books import DESK, book, evaluate, gist, refund

desk = book(DESK)
GUARDED = book("""
fields: {amount: {type: number, from: user}}
actions: {PAY: {level: reversible}}
rules:
  - {id: guard, when: {amount: {gt: 1000}}, action: ACT_REFUSE}
  - {id: pay, action: PAY}
""")


def test_a_decision_has_the_documented_shape():
    assert evaluate(desk, **refund()).decision.to_data() == {
        "rule": "R5",
        "outcome": "hold",
        "action": "ACT_REFUND",
        "params": {"order_id": "A1001", "total": 20},
        "requires": ["confirmation"],
        "reason": "matched",
        "missing": [],
    }


def test_a_rule_adds_to_what_its_level_requires_and_cannot_lower_it():
    assert evaluate(desk, **refund(total=501)).decision.requires == ["confirmation", "approval"]
    lowered = book(DESK.replace("action: ACT_REFUND}", "action: ACT_REFUND, confirm: false}"))
    assert evaluate(lowered, **refund()).decision.requires == ["confirmation"]


def test_with_no_match_the_rulebooks_fallback_replies():
    evaluation = evaluate(desk, **refund(status="shipped"))
    assert gist(evaluation.decision) == (None, "reply", None, "no_match", [])
    assert evaluation.reply == "I can track or refund an order."


def test_an_alias_stands_for_its_intent():
    assert evaluate(desk, **refund() | {"intent": "refund_order"}).decision.rule == "R5"


def test_an_unknown_intent_is_an_error():
    with pytest.raises(engine.InvalidInput, match="intent: unknown value `refnd`; did you mean `refund`"):
        evaluate(desk, intent="refnd")


@pytest.mark.parametrize("entities", [{}, {"amount": None}, {"amount": "5000"}, {"amount": True}])
def test_a_write_below_a_guard_does_not_run_without_a_sound_amount(entities):
    decision = evaluate(GUARDED, entities=entities).decision
    assert gist(decision) == ("guard", "ask", None, "missing_value", ["amount"])


@pytest.mark.parametrize(("key", "name"), [("facts", "total"), ("context", "customer_id")])
def test_a_wrong_value_from_a_trusted_source_is_an_error_that_names_the_field(key, name):
    with pytest.raises(engine.InvalidInput) as error:
        evaluate(desk, **refund() | {key: {name: True}})
    assert error.value.field == name


def test_an_unknown_fact_is_an_error_with_a_hint():
    with pytest.raises(engine.InvalidInput, match="did you mean `amount`"):
        GUARDED.decide({"amount": 5, "amont": 5000})


def test_a_wrong_optional_entity_is_missing_rather_than_null():
    evaluation = evaluate(desk, **refund() | {"entities": {"order_id": "A1001", "note": 5}})
    assert gist(evaluation.decision) == ("R5", "ask", None, "missing_value", ["note"])


def test_a_model_can_supply_neither_state_nor_context():
    forged = {"order_id": "A1001", "own_order": True, "customer_id": "c2", "intent": "track"}
    evaluation = evaluate(desk, **refund(customer_id="c2") | {"entities": forged})
    assert evaluation.decision.reason == "refused"
    assert set(evaluation.facts.dropped) == {"own_order", "customer_id", "intent"}


def test_missing_lists_the_fields_at_the_root_even_when_the_lookup_was_supplied():
    evaluation = evaluate(desk, **refund() | {"entities": {}})
    assert gist(evaluation.decision) == ("R1", "ask", None, "missing_value", ["order_id"])
    assert evaluation.reply == "Which order?"


def test_what_the_user_cannot_supply_is_not_asked_for():
    decision = evaluate(desk, **refund() | {"context": {}}).decision
    assert gist(decision) == ("R2", "reply", None, "missing_value", ["customer_id"])


@pytest.mark.parametrize(
    ("total", "reason"), [(None, "missing_value"), ("5000", "state_unavailable"), ([], "state_unavailable")]
)
def test_state_that_is_null_or_of_the_wrong_type_never_passes_a_guard(total, reason):
    assert gist(evaluate(desk, **refund(total=total)).decision) == ("R4", "reply", None, reason, ["total"])


def test_a_null_optional_field_takes_the_null_row():
    rulebook = book("""
    rules:
      - {id: many, when: {n: {gte: 1}}, action: ACT_RETURN}
      - {id: few, when: {n: {lt: 1}}, action: ACT_RETURN}
      - {id: other, when: {n: {not: 5}}, action: ACT_RETURN}
      - {id: none, when: {n: null}, action: ACT_RETURN}
    """)
    assert rulebook.decide({}).rule == rulebook.decide({"n": None}).rule == "none"


@pytest.mark.parametrize(
    ("extra", "rule"),
    [("", "B"), (", approval: true", "A"), (", params: {fast: true}", "A"), (", stage: paid", "A")],
)
def test_a_rule_in_doubt_gives_way_only_if_it_would_do_exactly_the_same(extra, rule):
    rulebook = book(f"rules: [{{id: A, when: {{vip: true}}, action: PAY{extra}}}, {{id: B, action: PAY}}]")
    assert rulebook.decide({}).rule == rule


@pytest.mark.parametrize(
    ("action", "outcome"),
    [
        ("params: [code]", "execute"),
        ("shows: [code]", "execute"),
        ("needs: [code]", "ask"),
        ("run: {connection: shop, post: '/codes/{code}'}", "ask"),
    ],
)
def test_null_will_not_do_for_a_field_that_is_needed_or_stands_in_the_path(action, outcome):
    rulebook = book(f"""
    fields: {{code: {{type: string, from: user, optional: true}}}}
    actions: {{USE: {{level: reversible, {action}}}}}
    rules: [{{id: R1, action: USE}}]
    """)
    assert rulebook.decide({}).outcome == evaluate(rulebook).decision.outcome == outcome


def test_what_a_confirmation_says_is_shown_but_not_sent():
    rulebook = book("""
    fields: {price: {type: number, from: context}}
    actions: {BUY: {level: irreversible, say: {confirm: "Pay {price}?"}}}
    rules: [{id: R1, action: BUY}]
    """)
    evaluation = evaluate(rulebook, context={"price": 5})
    assert (evaluation.reply, evaluation.shown, evaluation.decision.params) == ("Pay 5?", {"price": 5}, {})
    assert rulebook.decide({}).missing == ["price"]


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        ("ACT_SEND_MESSAGE", "matched"),
        ("ACT_REFUSE", "refused"),
        ("ACT_HANDOFF", "handed_off"),
        ("ACT_RETURN", "matched"),
    ],
)
def test_a_built_in_action_replies_and_is_never_held(action, reason):
    decision = engine.build({"rules": [{"id": "R1", "action": action, "confirm": True}]}).decide({})
    assert (gist(decision), decision.requires) == (("R1", "reply", action, reason, []), [])


@pytest.mark.parametrize("name", ["who", "result"])
def test_a_message_inserts_values_without_interpreting_them(name):
    rulebook = book("rules: [{id: R1, action: ACT_SEND_MESSAGE, params: {content: '{{Hi}} {%s}'}}]" % name)  # noqa: UP031
    assert rulebook.decide({name: "{intent}"}).params == {"content": "{Hi} {intent}"}
    assert rulebook.decide({}).missing == [name]
