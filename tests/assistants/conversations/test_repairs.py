"""What conversation repair must never cost: consent, masking, and telling the customer."""

import json
from uuid import UUID

import pytest

from rules_app import engine
from rules_app.assistants.conversations import turns
from rules_app.examples import ORDER_ASSISTANT, start_shop
from rules_app.gate.reports import settle
from rules_app.language.languages import language_after
from tests.agents import Gate, connect, database_dump, events, publish, refund_desk, run_out_of_time
from tests.language.model_server import understood, words
from tests.scripted_shop import Writes


def refunded(shop):
    return [effect.params["order_id"] for effect in shop.effects]


@pytest.fixture
def unconfirmed(gate):
    """A desk whose table asks for no confirmation, and whose question does not show the order."""
    document = refund_desk()
    document["levels"]["irreversible"]["requires"], document["rules"][-1]["confirm"] = [], False
    document["actions"]["ACT_REFUND"]["say"]["confirm"] = "Shall I refund {total}?"
    publish(document)
    return gate


@pytest.mark.parametrize(
    "messages", [["where is A1001", "refund it"], ["please refund A 1001"], ["please refnud A1001"]]
)
def test_an_effect_on_what_was_carried_or_guessed_is_confirmed_with_it_shown(unconfirmed, shop, messages):
    *_, held = map(unconfirmed.say, messages)
    assert (held["status"], "A1001" in held["reply"], shop.effects) == ("awaiting_confirmation", True, [])
    assert events(held["request_id"])[0].data["understood"]["carried"]


def test_a_model_may_read_several_requests_but_one_message_has_one_effect_unasked(unconfirmed, model, shop):
    further = [
        {"intent": "refund", "values": [{"field": "order_id", "value": order, "quote": order}]}
        for order in ("A1006", "A1002")
    ]
    answer = {"intent": "refund", "entities": {"order_id": "A1001"}, "confidence": 0.9}
    model.script(words(json.dumps(answer | {"further_requests": further})))
    turn = unconfirmed.say("please refund A1001 and A1006")
    assert (turn["status"], refunded(shop)) == ("awaiting_confirmation", ["A1001"])
    # The customer never named the third order.
    assert (unconfirmed.say("yes")["status"], refunded(shop)) == ("asked", ["A1001", "A1006"])


def test_with_a_model_a_digression_is_answered_and_the_question_put_again(gate, model, shop):
    model.script(understood("refund", order_id="A1001"), understood("track", order_id="A1003"))
    held = gate.say("refund A1001")
    assert gate.say("where is A1003?")["reply"] == f"Order A1003 is shipped.\n\n{held['reply']}"
    assert (gate.say("yes")["status"], refunded(shop)) == ("succeeded", ["A1001"])


def test_a_hold_that_expired_is_mentioned_when_the_customer_moves_on(gate):
    run_out_of_time(gate.say("please refund A1001")["request_id"])
    assert gate.say("where is A1003")["reply"].split("\n\n") == [
        "“Refund an order, A1001” expired before you confirmed it, so I have not done it.",
        "Order A1003 is shipped.",
    ]


def test_a_hand_off_names_the_requests_that_it_leaves_undone(gate):
    document = refund_desk()
    document["rules"].append({"id": "H", "when": {"intent": "chitchat"}, "action": "ACT_HANDOFF"})
    publish(document)
    held, turn = gate.say("refund A1001 and A1006"), gate.say("hello")
    assert turn["reply"].endswith("not gone ahead with “Refund an order, A1001; Refund an order, A1006”.")
    assert gate.get(held)["status"] == "declined"
    assert events(turn["request_id"])[-1].data["told"] == turn["reply"]


def test_the_queue_waits_while_the_caller_runs_an_action(gate):
    document = refund_desk()
    del document["actions"]["ACT_REFUND"]["run"]
    publish(document)
    gate.say("refund A1001 and A1006")
    granted = gate.say("yes")
    assert (granted["status"], "A1006" in granted["reply"]) == ("granted", True)
    gate.report(granted)
    assert gate.say("ok")["reply"] == "Shall I refund 500 for order A1006?"


@pytest.mark.parametrize(
    ("succeeded", "told"),
    [(True, "Order A1001 is refunded."), (False, "About “Refund an order, A1001”: Sorry, that didn't work.")],
)
def test_an_unknown_outcome_is_told_once_staff_settle_it(gate, shop, succeeded, told):
    Writes(shop, 500)
    gate.say("please refund A1001")
    unknown = gate.say("yes")
    assert "updates" not in gate.say("hello")
    settle(request_id=UUID(unknown["request_id"]), actor="ann", succeeded=succeeded, note="I looked.")
    assert gate.say("hello")["reply"].startswith(f"{told}\n\n")
    assert gate.ok("updates", {"conversation_id": "chat"})["updates"] == []


def test_the_queue_outlasts_a_turn_that_was_cut_short(gate, shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(turns.LiveBackend, "record_reply", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            gate.say("track A1003, refund A1001 and A1006", once="key")
    assert "A1001" in gate.say("track A1003, refund A1001 and A1006", once="key")["reply"]
    assert ("A1006" in gate.say("yes")["reply"], refunded(shop)) == (True, ["A1001"])


@pytest.fixture
def assistant(db):
    with start_shop(ORDER_ASSISTANT.make_shop()) as server:
        connect(ORDER_ASSISTANT.connection, server.url)
        gate = Gate(publish(engine.load(ORDER_ASSISTANT.rulebook).document))
        who = {"conversation_id": "chat", "context": {"customer_id": "lin"}}
        yield lambda message, **more: gate.ok("turns", who | {"message": message} | more)["reply"]


def test_a_value_that_only_waits_in_the_queue_is_masked(assistant):
    assistant("cancel SO1001 and change the address of SO1002 to 5 Quillwort Lane")
    assistant("also change the address of SO1003 to 9 Zinnia Walk")
    dump = database_dump()
    assert ("Quillwort" in dump, "Zinnia" in dump) == (False, False)


def test_messages_follow_the_customers_language_unless_the_caller_names_one(assistant):
    assert assistant("我要取消订单") == "请问订单号是多少？"
    assert assistant("SO1001") == "确认取消订单 SO1001（¥89）吗？"
    assert assistant("where is SO1002?").split("\n\n") == [
        "Order SO1002 has not shipped yet.",
        "Shall I cancel order SO1001 (¥89)?",
    ]
    assert assistant("好的").startswith("订单 SO1001 已取消")
    assert assistant("return SO1005", language="zh-CN") == "订单 SO1005 签收已超过 7 天，不能退货了。"
    assistant("cancel SO1002", language="es")
    assert assistant("no") == "De acuerdo, no lo haré."


@pytest.mark.parametrize(
    ("said", "language"),
    [
        (["我要退货", "SO1004", "ok"], "zh"),
        (["我要改地址", "5 Birch Lane"], "zh"),
        (["我要退货", "actually, cancel it"], "en"),
        (["change the address of SO1002 to 杭州市青石巷5号"], "en"),
        (["¿Dónde está mi pedido?", "A1001"], "es"),
        (["Je veux annuler ma commande"], "fr"),
        (["Wo ist meine Bestellung?"], "de"),
        (["Quero cancelar o meu pedido"], "pt"),
        (["注文をキャンセルしたい", "確認"], "ja"),
        (["SO1004"], ""),
    ],
)
def test_the_language_stays_until_a_message_shows_another(said, language):
    assert language_after(said) == language
