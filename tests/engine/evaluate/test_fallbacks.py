import pytest

from tests.engine.books import DESK, book, evaluate, gist, problems

CATALOG = """
lookups: {order: {connection: shop, get: "/orders/{order_id}"}}
fields:
  order_id: {type: string, from: user}
  banned: {type: boolean, from: context}
  late: {type: boolean, from: state, expr: order.late}
actions: {LIST: {level: none}, PAY: {level: reversible}}
rules:
"""


def test_a_fallback_asks_for_its_field():
    decision = evaluate(book(DESK), intent="track", context={"customer_id": "c1"}).decision
    assert gist(decision) == ("R3", "ask", "ASK_ORDER_ID", "missing_value", ["order_id"])


def test_a_fallback_does_not_ask_for_what_was_given():
    rulebook = book(CATALOG + "- {id: R1, when: {banned: false}, action: PAY, fallback: ASK_ORDER_ID}")
    assert gist(rulebook.decide({"order_id": "1"})) == ("R1", "reply", None, "missing_value", ["banned"])


def test_a_fallback_may_run_an_action_with_no_effect():
    rulebook = book(CATALOG + "- {id: R1, when: {late: true}, action: PAY, fallback: LIST}")
    assert gist(rulebook.decide({})) == ("R1", "execute", "LIST", "missing_value", ["order_id"])


def test_a_fallback_does_not_overtake_a_guard_that_waits_on_something_else():
    rulebook = book(
        CATALOG
        + "- {id: R1, when: {banned: true}, action: ACT_REFUSE}\n"
        + "- {id: R2, when: {late: true}, action: PAY, fallback: LIST}"
    )
    assert rulebook.decide({}).action is None
    assert rulebook.decide({"banned": False}).action == "LIST"


@pytest.mark.parametrize(
    ("fallback", "action"), [("ACT_HANDOFF", "ACT_HANDOFF"), ("LIST", None), ("ASK_ORDER_ID", None)]
)
def test_with_state_unavailable_a_fallback_can_only_reply(fallback, action):
    rulebook = book(CATALOG + f"- {{id: R1, when: {{late: true}}, action: PAY, fallback: {fallback}}}")
    assert gist(rulebook.decide({"order_id": "1"})) == ("R1", "reply", action, "state_unavailable", ["late"])


def test_a_fallback_does_not_say_the_words_of_a_rule_that_may_not_apply():
    rule = (
        "- {id: R1, when: {late: true}, action: ACT_REFUSE, params: {content: Late}, fallback: ACT_HANDOFF}"
    )
    assert evaluate(book(CATALOG + rule)).reply == "I'm passing you to a member of our team."


@pytest.mark.parametrize(
    ("params", "reply"), [("{content: Which one}", "Which one"), ("{}", "Sorry, I don't have everything")]
)
def test_a_message_as_a_fallback_is_never_empty(params, reply):
    rule = f"- {{id: R1, when: {{late: true}}, action: PAY, params: {params}, fallback: ACT_SEND_MESSAGE}}"
    assert evaluate(book(CATALOG + rule)).reply.startswith(reply)


@pytest.mark.parametrize(("fallback", "hint"), [("PAY", "has an effect"), ("ASK_BANNED", "only the user's")])
def test_a_fallback_can_neither_have_an_effect_nor_ask_for_trusted_values(fallback, hint):
    (problem,) = problems(CATALOG + f"- {{id: R1, action: PAY, fallback: {fallback}}}")
    assert hint in problem


def test_the_rulebooks_fallback_waits_for_rules_in_doubt():
    rulebook = book(CATALOG + "- {id: R1, when: {banned: true}, action: ACT_REFUSE}")
    assert rulebook.decide({}).reason == "missing_value"
    assert rulebook.decide({"banned": False}).reason == "no_match"
