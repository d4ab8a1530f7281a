import pytest

from tests.agents import run_out_of_time
from tests.language.model_server import understood
from tests.oversight.inbox.steps import approve, large_refund, reject

DONE = "Order A1002 is refunded."


@pytest.fixture
def held(gate):
    gate.say("please refund A1002")
    return gate.say("yes")


def updates(gate, conversation="chat", once=None):
    return [one["reply"] for one in gate.ok("updates", {"conversation_id": conversation}, once)["updates"]]


def test_the_next_turn_opens_with_the_result_once(gate, held, ann):
    assert "updates" not in gate.say("hello")
    approve(held, ann)
    turn = gate.say("where is my order A1003")
    assert turn["reply"] == f"{DONE}\n\nOrder A1003 is shipped."
    assert [(one["request_id"], one["status"]) for one in turn["updates"]] == [
        (held["request_id"], "succeeded")
    ]
    assert DONE not in gate.say("hello")["reply"]
    assert updates(gate) == []


@pytest.mark.parametrize("message", ["yes", "no"])
def test_a_late_answer_tells_the_result_without_repeating_it_or_the_action(gate, shop, held, ann, message):
    approve(held, ann)
    assert (gate.say(message)["reply"], len(shop.effects)) == (DONE, 1)


def test_a_rejection_is_told_in_the_customers_language(gate, ann):
    gate.say("我要退款 A1002")
    reject(gate.say("好的"), ann)
    assert gate.say("你们几点关门")["reply"].startswith("抱歉，工作人员未能批准。")


def test_an_expiry_is_told(gate, held):
    run_out_of_time(held["request_id"])
    assert gate.say("hello")["reply"].startswith("That request has expired")


def test_a_result_that_the_caller_fetched_is_remembered_but_not_said_again(gate, held, ann, model):
    assert updates(gate) == []
    approve(held, ann)
    assert updates(gate, "another") == []
    assert updates(gate, once="k") == updates(gate, once="k") == [DONE]
    assert updates(gate) == []
    model.script(understood("chitchat"))
    assert DONE not in gate.say("hello")["reply"]
    assert DONE in model.requests[0].text


def test_a_gated_conversation_can_fetch_its_result_too(gate, ann):
    approve(large_refund(gate, execute=True), ann)
    assert updates(gate) == [DONE]


def test_another_customer_in_the_conversation_is_not_told(gate, held, ann):
    approve(held, ann)
    assert "A1002" not in gate.say("hello", customer="c2")["reply"]
    assert updates(gate) == []
