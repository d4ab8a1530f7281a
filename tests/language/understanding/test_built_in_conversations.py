import pytest

from rules_app.language import Dialogue, understand
from rules_app.language.consent.yes_or_no import judge
from tests.language.books import example

ORDER = {"customer_id": "lin", "total": 259, "address": "here", "shipped_at": None}
DELIVERED = ORDER | {"status": "delivered", "delivered_at": "2026-03-03 15:00:00"}
PAID = ORDER | {"status": "paid"}


def converse(book, state, messages):
    """The decision after the last message, when each earlier one led to a question."""
    dialogue, decision = Dialogue(), None
    for message in messages:
        assert decision is None or decision.outcome == "ask"
        heard = understand(book, message, dialogue, None)
        assert heard.confidence >= 0.5
        known = {**dialogue.known, **heard.entities}
        line = {"intent": heard.intent, "entities": known, "context": {"customer_id": "lin"}, "state": state}
        decision = book.evaluate(book.situation(line | {"now": "2026-03-04T00:00:00Z"})).decision
        named = [name for name in decision.missing if decision.action in (None, f"ASK_{name.upper()}")]
        dialogue = Dialogue(waiting_intent=heard.intent, asked=next(iter(named), None), known=known)
    return decision


@pytest.mark.parametrize(
    ("messages", "yes"),
    [
        (["我想退货", "SO1004"], "是的"),
        (["耳机坏了，我要退货", "订单号是SO1004"], "好的，谢谢"),
        (["SO1004退货"], "确认"),
        (["Hi, I'd like to send these earphones back", "my order number is SO1004"], "yes please"),
        (["return SO1004"], "ok"),
    ],
)
def test_an_order_is_returned(messages, yes):
    decision = converse(example("order_assistant"), {"order": DELIVERED}, messages)
    assert (decision.outcome, decision.action) == ("hold", "ACT_CREATE_RETURN")
    assert (decision.params, judge(yes)) == ({"order_id": "SO1004"}, "yes")


@pytest.mark.parametrize(
    "messages",
    [
        ["我想改一下收货地址", "SO1002", "杭州市青石巷 5 号"],
        ["Can I change the address?", "it's SO1002", "12 Harbour Street, Leeds"],
        ["wrong address on SO1002", "12 Harbour Street, Leeds"],
    ],
)
def test_an_address_is_changed(messages):
    decision = converse(example("order_assistant"), {"order": PAID}, messages)
    assert (decision.outcome, decision.params) == (
        "hold",
        {"order_id": "SO1002", "new_address": messages[-1]},
    )


@pytest.mark.parametrize("reason", ["no longer needed", "ordered by mistake"])
def test_a_retail_order_is_cancelled_with_a_reason(reason):
    payment = {"transaction_type": "payment", "amount": 5, "payment_method_id": "card_1"}
    order = {"user_id": "lin", "status": "pending", "items": [], "payment_history": [payment]}
    state = {"order": order, "user": {"payment_methods": {}}, "products": {}}
    decision = converse(example("retail"), state, ["please cancel my order #W0000001", reason])
    assert (decision.outcome, decision.params) == ("hold", {"order_id": "#W0000001", "reason": reason})
