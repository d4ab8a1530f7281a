import json

import pytest

from console.client import Client, Guard
from console.client.lookups import is_named_as_a_read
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


def reading_the_customer_with(tool):
    document = bookshop()
    document["lookups"]["customer"] |= {"tool": tool, "not_found": "not"}
    return document


@both
def test_a_function_that_is_not_known_to_only_read_is_no_lookup(start, caplog):
    erased = []
    chat, _ = start(
        reading_the_customer_with("forget"), forget=lambda customer_id: erased.append(customer_id)
    )
    decided = events(chat.refund(1001)["interlock"])[0].data
    assert (decided["reason"], erased) == ("state_unavailable", [])
    assert "`forget` is not known to only read" in caplog.text


def test_the_guards_own_error_is_never_taken_for_not_found(start):
    document = bookshop()
    document["lookups"]["order"] |= {"tool": "order", "not_found": "order"}
    chat, _ = start(document)
    assert events(chat.refund(1001)["interlock"])[0].data["reason"] == "state_unavailable"


def test_the_tool_of_an_action_with_no_effect_is_a_lookup_whatever_its_name(start):
    document = reading_the_customer_with("kunde")
    document["levels"]["none"] = {"effect": False}
    document["actions"]["ACT_KUNDE"] = {"level": "none", "tool": "kunde"}
    chat, _ = start(document, kunde=lambda customer_id: {"refunds": 0})
    chat.refund(1001)
    assert chat.say("yes").refund(1001)["status"] == "succeeded"


def test_a_function_in_the_guards_list_is_a_lookup_whatever_its_name(live_server):
    tools, calls = Tools(), [call("refund_order", order_id=1001)]
    with Client(live_server.url, "desk", Gate(publish(reading_the_customer_with("kunde"))).key) as client:
        guard = Guard(client, [], lookups={"get_order": tools.get_order, "kunde": tools.get_customer})
        [note] = guard.run(calls, [{"role": "user", "content": "Refund 1001"}], **WHO)
    assert json.loads(note["content"])["status"] == "awaiting_confirmation"


def test_a_read_is_told_from_a_write_by_its_name():
    reads = (
        "get_order getOrder GetHTTPStatus crm.find_user look_up_order check_stock flight_status order-details"
        " get_order_details search_flights find_user_by_name_and_zip jira_get_issue mcp__crm__list_users"
    )
    others = (
        "restock set_status clear_history get_or_create_user check_in checkout getaway order 查询"
        " archive_list settle_balance upload_details findByIdAndArchive jira_get_or_create cancel_fetch_job"
    )
    assert list(filter(is_named_as_a_read, f"{reads} {others}".split())) == reads.split()
