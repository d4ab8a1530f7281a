import pytest

from tests.agents import publish
from tests.client.guard.chats import both
from tests.sequences import recall_desk


@pytest.fixture
def recall(chat, shop):
    def stop_parcel(order_id):
        shop.data["orders"][order_id]["status"] = "paid"
        return "stopped"

    publish(recall_desk())
    chat.functions["stop_parcel"] = stop_parcel
    chat.call("recall", "A1003")
    return lambda: chat.say("yes").call("recall", "A1003")


@both
def test_a_sequence_is_granted_step_by_step(chat, recall):
    told = recall()
    assert (told["status"], told["result"]) == ("succeeded", ["stopped", {"did": "refund_order"}])
    assert chat.ran == [("refund_order", {"order_id": "A1003", "total": 64.9})]


def test_a_sequence_goes_on_from_where_the_console_went_away(chat, recall, relay):
    relay.faults["claim"] = ["never arrives"] * 2
    told = recall()
    assert (told["status"], told["result"], chat.ran) == ("ready", ["stopped"], [])
    assert recall()["result"] == ["stopped", {"did": "refund_order"}]


def test_a_sequence_whose_step_cannot_be_reported_says_that_it_stopped_short(chat, recall, relay):
    relay.faults["executions"] = ["never arrives"] * 2
    told = recall()
    assert (told["status"], told["result"], chat.ran) == ("failed", ["stopped"], [])
    assert [step["status"] for step in told["steps"]] == ["succeeded", "not_run"]
