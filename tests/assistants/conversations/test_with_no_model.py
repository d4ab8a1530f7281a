import threading
from collections import Counter

import pytest

from rules_app import engine, language
from rules_app.examples import ORDER_ASSISTANT, start_shop
from rules_app.models import Request, Ticket
from tests.agents import (
    Gate,
    at_once,
    connect,
    database_dump,
    person,
    publish,
    refund_desk,
    run_jobs,
    run_out_of_time,
    signed_in,
    words,
)
from tests.processes import wait_for


def statuses(gate, *messages, **more):
    return [gate.say(message, **more)["status"] for message in messages]


def test_a_missing_value_is_asked_for_and_the_intent_resumes(gate, shop):
    replies = [gate.say(message)["reply"] for message in ("I want a refund", "A1001", "yes")]
    assert replies == [
        "Which order is this about?",
        "Shall I refund 20.5 for order A1001?",
        "Order A1001 is refunded.",
    ]
    assert len(shop.effects) == 1


def test_a_wrong_order_number_can_be_put_right(gate):
    assert statuses(gate, "please refund A9999", "A1004", "A1005", "sorry, A1001") == [
        *["replied"] * 3,
        "awaiting_confirmation",
    ]


def test_a_read_runs_at_once(gate):
    assert gate.say("where is my order A1003")["reply"] == "Order A1003 is shipped."


def test_what_is_not_understood_is_asked_about(gate):
    answer = gate.say("xyzzy plugh")
    assert (answer["status"], answer["decision"]["reason"]) == ("asked", "low_confidence")


@pytest.mark.parametrize("between", ["what time do you close", "where is my order A1003", "qwrt"])
def test_after_a_digression_the_same_hold_is_asked_about_again(gate, shop, between):
    held, again = gate.say("please refund A1001"), gate.say(between)
    assert (again["request_id"], shop.effects) == (held["request_id"], [])
    assert again["reply"] == f"{again['updates'][0]['reply']}\n\n{held['reply']}"
    assert (gate.say("yes")["request_id"], len(shop.effects)) == (held["request_id"], 1)


@pytest.mark.parametrize("between", ["no", "yes, but only if it is free", "no, just track A1003"])
def test_after_a_no_or_a_condition_the_hold_is_gone(gate, shop, between):
    held = gate.say("please refund A1001")
    gate.say(between)
    assert gate.get(held)["status"] == "declined"
    gate.say("yes")
    assert shop.effects == []


def test_a_yes_that_is_not_plain_costs_one_more_question(gate, shop):
    held = gate.say("please refund A1001")
    assert (gate.say("cool then"), shop.effects) == (held, [])
    assert gate.say("yes")["status"] == "succeeded"


@pytest.mark.parametrize("no", ["no", "never mind"])
def test_a_no_calls_off_what_was_confirmed_but_not_yet_sent(gate, shop, no):
    blocker = gate.confirm(gate.refund(conversation="other"))
    assert statuses(gate, "please refund A1001", "yes", "hello", no, "yes") == [
        "awaiting_confirmation",
        "ready",
        "replied",
        "ready",
        "declined",
    ]
    assert statuses(gate, "please refund A1002", "yes", no)[1:] == ["awaiting_approval", "declined"]
    gate.report(blocker, "failed")
    run_jobs()
    assert shop.effects == []


def test_a_stock_reply_follows_the_customers_language(gate):
    gate.say("我要退款 A1001")
    declined = gate.say("不用了")
    assert declined["reply"] == gate.get(declined)["reply"] == "好的，不办理了。"
    gate.say("please refund A1001")
    assert gate.say("no")["reply"] == "All right, I won't do that."


def test_a_no_gets_the_customer_out_of_a_question(gate):
    assert statuses(gate, "I want a refund", "no thanks") == ["asked", "replied"]
    assert gate.say("A1001")["status"] != "awaiting_confirmation"


def test_a_change_of_values_makes_a_new_hold(gate, shop):
    shop.data["orders"]["A1002"]["total"] = 30
    first, second = gate.say("please refund A1001"), gate.say("no, I meant A1002")
    assert (gate.get(first)["status"], second["reply"]) == ("declined", "Shall I refund 30 for order A1002?")
    gate.say("yes")
    assert [effect.params["order_id"] for effect in shop.effects] == ["A1002"]


def test_a_yes_confirms_only_its_own_conversation_customer_and_time(gate, shop):
    held = gate.say("please refund A1001")
    gate.say("yes", conversation="other")
    run_out_of_time(held["request_id"])
    assert gate.say("yes")["status"] == "expired"
    gate.say("please refund A1001")
    gate.say("yes", customer="c2")
    gate.say("yes")
    assert shop.effects == []


def test_a_price_that_changed_meanwhile_gives_stale(gate, shop):
    gate.say("please refund A1001")
    shop.data["orders"]["A1001"]["total"] = 99
    assert (gate.say("yes")["status"], shop.effects) == ("stale", [])


def test_a_large_refund_then_waits_for_staff(gate, shop):
    assert statuses(gate, "please refund A1002", "yes", "yes") == [
        "awaiting_confirmation",
        *["awaiting_approval"] * 2,
    ]
    assert shop.effects == []


def test_an_action_that_only_the_caller_can_run_is_granted_to_it_once(gate):
    document = refund_desk()
    del document["actions"]["ACT_REFUND"]["run"]
    publish(document)
    assert statuses(gate, "please refund A1001", "yes", "yes") == [
        "awaiting_confirmation",
        "granted",
        "running",
    ]


def test_a_turn_is_replayed_under_its_idempotency_key(gate):
    assert gate.say("please refund A1001", once="a") == gate.say("please refund A1001", once="a")
    assert Request.objects.count() == 1


def test_bad_context_is_refused_before_it_can_drop_a_hold(gate):
    gate.say("please refund A1001")
    assert (
        gate.send(
            "turns", {"conversation_id": "chat", "message": "hm", "context": {"customer_id": 1}}
        ).status_code
        == 400
    )
    assert gate.say("yes")["status"] == "succeeded"


def test_the_agent_stands_back_until_staff_return_the_conversation(gate, desk, shop):
    document = refund_desk()
    document["rules"].append({"id": "H", "when": {"intent": "chitchat"}, "action": "ACT_HANDOFF"})
    publish(document)
    held = gate.refund()
    assert gate.say("hello")["decision"]["rule"] == "H"
    for answer in (gate.say("where is my order A1003 <b>"), gate.refund()):
        assert (answer["decision"]["rule"], answer["decision"]["reason"]) == (None, "handed_off")
    assert gate.confirm(held)["status"] == "stale"
    assert gate.say("where is my order A1003", conversation="other")["status"] == "succeeded"
    client = signed_in(person("pat", desk, "approver"))
    page = client.get("/agents/desk/handed-off/")
    assert "Customer: where is my order A1003 <b>" in words(page)
    client.post(f"/agents/desk/handed-off/{page.context['conversations'][0]['conversation'].pk}/return/")
    assert gate.say("where is my order A1003")["status"] == "succeeded"


def test_an_address_is_changed_and_is_nowhere_in_clear(db):
    with start_shop(ORDER_ASSISTANT.make_shop()) as server:
        connect(ORDER_ASSISTANT.connection, server.url)
        gate = Gate(publish(engine.load(ORDER_ASSISTANT.rulebook).document))
        name, order = next(
            (name, one) for name, one in server.shop.data["orders"].items() if one["status"] == "paid"
        )
        said = statuses(
            gate,
            "我要修改收货地址",
            name,
            "杭州市西湖区文三路 88 号",
            "确认",
            "谢谢，杭州市西湖区文三路 88 号",
            customer=order["customer_id"],
        )
    assert said[:4] == ["asked", "asked", "awaiting_confirmation", "succeeded"]
    assert order["address"] == "杭州市西湖区文三路 88 号"
    assert "文三路" not in database_dump()


@pytest.mark.django_db(transaction=True)
def test_sixteen_simultaneous_yeses_run_one_action(gate, shop):
    held = gate.say("please refund A1001")
    answers = at_once(16, lambda _: gate.say("yes"))
    assert {(answer["request_id"], answer["status"]) for answer in answers} == {
        (held["request_id"], "succeeded")
    }
    assert [request.method for request in shop.requests].count("POST") == 1


@pytest.mark.django_db(transaction=True)
def test_six_conversations_about_one_order_refund_it_once(gate, shop):
    holds = [gate.say("please refund A1001", conversation=str(number)) for number in range(6)]
    at_once(6, lambda number: gate.say("yes", conversation=str(number)))
    run_jobs()
    assert Counter(gate.get(held)["status"] for held in holds) == {"succeeded": 1, "stale": 5}
    assert [request.method for request in shop.requests].count("POST") == 1


@pytest.mark.django_db(transaction=True)
def test_turns_run_in_order_and_a_yes_sent_before_the_question_does_not_answer_it(gate, shop, monkeypatch):
    messages, understand, go = ["I want a refund", "A1001", "yes"], language.understand, threading.Event()
    monkeypatch.setattr(language, "understand", lambda *arguments: go.wait(60) and understand(*arguments))

    def send(number):
        wait_for(lambda: Ticket.objects.count() >= number)
        return go.set() if number == len(messages) else gate.say(messages[number])["status"]

    assert at_once(4, send) == ["asked", "awaiting_confirmation", "awaiting_confirmation", None]
    assert shop.effects == []
    assert gate.say("yes")["status"] == "succeeded"
