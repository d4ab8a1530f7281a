import json

import pytest

from console.client import Client, Guard
from rules_app.models import Request
from tests.agents import Gate, events, publish
from tests.bookshop import Tools, bookshop, with_a_sequence
from tests.client.guard.chats import WHO, Chat, both, call

READS = ["get_order", "get_customer"]


@pytest.fixture
def start(connect, relay):
    def start_one(document, **functions):
        chat, tools = Chat(connect, relay.url, Gate(publish(document)).key), Tools()
        chat.functions = {
            name: getattr(tools, name) for name in (*READS, "refund_order", "restock")
        } | functions
        return chat.say("Refund order 1001"), tools

    return start_one


@both
def test_lookups_are_run_unseen_and_again_before_each_step(start, relay):
    chat, tools = start(with_a_sequence())
    chat.refund(1001)
    assert chat.say("yes").refund(1001)["status"] == "succeeded"
    assert sorted(tools.ran[2:4]) == sorted(READS)
    assert tools.ran[:2] + tools.ran[4:] == [*READS, "refund_order", "get_order", "restock"]
    assert "delivered" not in json.dumps(chat.messages)


def test_a_change_while_the_customer_thinks_stops_the_action(start):
    chat, tools = start(bookshop())
    chat.refund(1001)
    tools.orders[1001]["total"] = 25
    assert (chat.say("yes").refund(1001)["status"], "refund_order" in tools.ran) == ("stale", False)


def test_a_yes_to_the_agents_own_question_is_checked_again_too(start):
    chat, tools = start(bookshop() | {"own_question_counts": True})
    done = chat.say("yes", asked="Shall I refund order 1001, for $24.00?").refund(1001)
    assert (done["status"], tools.ran) == ("succeeded", [*READS, *READS, "refund_order"])


@pytest.mark.parametrize("route", ["decisions", "confirm", "claim"])
def test_a_lost_answer_in_any_round_still_refunds_once(start, relay, route):
    chat, tools = start(bookshop())
    relay.faults[route] = ["answer lost", None] * 3
    chat.refund(1001)
    assert chat.say("yes").refund(1001)["status"] == "succeeded"
    assert (tools.ran.count("refund_order"), Request.objects.count()) == (1, 1)


@pytest.mark.parametrize(
    ("message", "reason"),
    [("No such order, key hunter2", "refused"), ("hunter2 was not found", "state_unavailable")],
)
def test_an_exception_is_null_only_in_the_lookups_words_and_is_never_sent(start, relay, message, reason):
    def get_order(order_id):
        raise ValueError(message)

    document = bookshop()
    document["lookups"]["order"]["not_found"] = "no such order"
    chat, _ = start(document, get_order=get_order)
    assert events(chat.refund(1001)["interlock"])[0].data["reason"] == reason
    assert "hunter2" not in repr([relay.seen, chat.messages])


def test_a_result_too_large_to_send_is_a_failure_on_record(start, settings):
    settings.INTERLOCK_BODY_BYTES = 5000
    chat, _ = start(bookshop(), get_order=lambda order_id: {"note": "x" * 6000})
    assert events(chat.refund(1001)["interlock"])[0].data["reason"] == "state_unavailable"


def test_a_guard_that_is_given_its_lookups_runs_no_other_function_as_one(live_server):
    tools, calls = Tools(), [call("refund_order", order_id=1001)]
    with Client(live_server.url, "desk", Gate(publish(bookshop())).key) as client:
        guard = Guard(client, [tools.get_order, tools.refund_order], lookups=[tools.get_customer])
        [note] = guard.run(calls, [{"role": "user", "content": "Refund 1001"}], **WHO)
    assert (json.loads(note["content"])["status"], tools.ran) == ("replied", [])
