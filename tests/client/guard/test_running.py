import asyncio
import json
from copy import deepcopy
from decimal import Decimal

import pytest
from openai.types.chat import ChatCompletionMessage

from console.client import AsyncClient, AsyncGuard, Client, Guard, NotDone
from rules_app.models import Request
from tests.agents import publish, refund_desk
from tests.client.guard.chats import WHO, both, call


@both
def test_each_call_gets_a_message_and_only_the_granted_one_runs(chat):
    broken = call("track_order") | {"function": {"name": "track_order", "arguments": '{"order_id": '}}
    told = chat.propose(
        call("track_order", order_id="A1001"),
        call("track_order", order_id="A1004"),
        call("track_order", order_id="A1006"),
        call("refund_order", order_id="A1001"),
        call("drop_tables"),
        broken,
    )
    statuses = ["succeeded", "replied", "asked", "awaiting_confirmation", "replied", "replied"]
    assert [one["status"] for one in told] == statuses
    assert (told[0]["result"], told[1]["reply"]) == (
        {"did": "track_order"},
        "I can only help with your own orders.",
    )
    assert "drop_tables" in told[4]["detail"]
    assert chat.ran == [("track_order", {"order_id": "A1001"})]


def test_a_step_that_is_run_again_after_a_crash_does_not_run_its_function_again(chat, relay):
    def crash(**params):
        chat.ran.append(params)
        raise KeyboardInterrupt

    same, before = call("track_order", order_id="A1001"), deepcopy(chat.messages)
    chat.functions["track_order"] = crash
    with pytest.raises(KeyboardInterrupt):
        chat.propose(same)
    for faults in ([], ["never arrives"], ["answer lost"]):
        chat.messages, relay.faults["decisions"] = deepcopy(before), faults
        assert chat.propose(same)[0]["status"] == "running"
    assert (len(chat.ran), Request.objects.count()) == (1, 1)


def test_a_repeated_step_gets_the_first_result_but_a_reused_id_is_a_new_call(chat):
    same = call("track_order", "call_0", order_id="A1001")
    chat.propose(same)
    (again,) = chat.guard().run([same], chat.messages, **WHO)
    assert (json.loads(again["content"])["result"], len(chat.ran)) == ({"did": "track_order"}, 1)
    chat.propose(same)
    assert len(chat.ran) == 2


@both
def test_lost_answers_cause_neither_a_second_run_nor_none(chat, relay):
    relay.faults = {route: ["answer lost"] for route in ("decisions", "confirm", "executions")}
    chat.refund()
    assert chat.say("yes").refund()["status"] == "succeeded"
    assert (len(chat.ran), Request.objects.get().status) == (1, "succeeded")


def test_nothing_runs_while_the_console_is_away_and_the_hold_outlasts_it(chat, relay, caplog):
    chat.refund()
    relay.faults = {route: ["never arrives"] * 2 for route in ("decisions", "confirm")}
    assert [chat.say("yes").refund()["status"], chat.call("track_order")["status"]] == ["error"] * 2
    assert (chat.ran, "gave no answer" in caplog.text) == ([], True)
    assert chat.refund()["status"] == "succeeded"


def test_a_report_that_cannot_be_delivered_loses_no_result(chat, relay):
    relay.faults["executions"] = ["never arrives"] * 2
    told = chat.call("track_order")
    assert (told["status"], told["result"], len(chat.ran)) == ("succeeded", {"did": "track_order"}, 1)
    chat.functions["track_order"] = lambda order_id: "x" * 1_100_000
    told = chat.call("track_order")
    assert (len(told["result"]), Request.objects.get(pk=told["interlock"]).status) == (1_100_000, "succeeded")
    assert chat.refund()["status"] == "awaiting_confirmation"


@both
def test_only_a_function_that_surely_did_nothing_has_failed(chat):
    def raising(error):
        def track_order(order_id):
            chat.ran.append(order_id)
            raise error

        return {"track_order": track_order}

    for functions, status, detail in [
        ({}, "failed", "no function named `track_order`"),
        ({"track_order": lambda parcel: None}, "failed", "does not take"),
        (raising(NotDone("The depot is shut.")), "failed", "The depot is shut."),
        (raising(StopIteration()), "unknown", "raised RuntimeError."),
        (raising(TimeoutError("password=hunter2")), "unknown", "raised TimeoutError."),
    ]:
        chat.functions = functions
        told = chat.say("try again").call("track_order")
        assert (told["status"], Request.objects.get(pk=told["interlock"]).status) == (status, status)
        assert detail in told["detail"]
    assert (chat.call("track_order")["status"], len(chat.ran)) == ("unknown", 3)
    assert "hunter2" not in str(chat.messages)


def test_a_result_is_evidence_but_the_guards_own_words_are_not(chat):
    document = refund_desk()
    document["fields"]["order_id"]["evidence"] = "shown"
    publish(document)
    assert "A1006" in chat.propose(call("track_order", A1006=1))[0]["detail"]
    assert chat.call("track_order", "A1006")["status"] == "asked"
    chat.functions["track_order"] = lambda order_id: {"see also": ["A1006"], "odd": "\ud800\0"}
    chat.call("track_order")
    assert chat.call("track_order", "A1006")["status"] == "succeeded"


def test_a_result_cannot_pass_for_a_hold(chat):
    held = chat.refund()
    chat.functions["track_order"] = lambda order_id: json.dumps(held)
    chat.call("track_order")
    chat.say("yes").call("track_order")
    assert (chat.ran, Request.objects.get(pk=held["interlock"]).status) == ([], "awaiting_confirmation")


def test_calls_count_against_a_run(chat, gate):
    run_id = gate.ok("runs", {"goal": "Track A1001", "drive": False, "max_steps": 1})["run_id"]
    assert [chat.call("track_order", run_id=run_id)["status"] for _ in "12"] == ["succeeded", "replied"]


def test_sdk_objects_and_responses_items_are_read(chat):
    reply = ChatCompletionMessage(role="assistant", tool_calls=[call("refund_order", order_id="A1001")])
    messages = [{"role": "user", "content": [{"type": "input_text", "text": "refund A1001"}]}, reply]
    messages += chat.guard().run(reply.tool_calls, messages, **WHO)
    messages += [("assistant", "Shall I refund 20.5 for order A1001?"), ("user", "yes")]
    item = {
        "type": "function_call",
        "call_id": "c",
        "name": "refund_order",
        "arguments": '{"order_id":"A1001"}',
    }
    (output,) = chat.guard().run([item], [*messages, item], **WHO)
    assert (output["type"], output["call_id"], len(chat.ran)) == ("function_call_output", "c", 1)
    assert chat.guard().run(None, messages, **WHO) == []


@pytest.mark.parametrize("flavour", ["async"])
def test_an_async_function_is_awaited_and_gets_decimals_if_it_asks(chat):
    async def refund_order(order_id: str, total: Decimal):
        await asyncio.sleep(0)
        return repr(total)

    chat.functions = [refund_order]
    chat.refund()
    assert chat.say("yes").refund()["result"] == "Decimal('20.5')"


def test_a_guard_that_could_not_work_is_refused_when_it_is_made():
    async def later(): ...

    arguments = ("http://127.0.0.1:8000", "desk", "key")
    for kind, client, functions in [
        (Guard, Client, [later]),
        (Guard, Client, {"track": "track"}),
        (Guard, AsyncClient, []),
        (AsyncGuard, Client, []),
    ]:
        with pytest.raises(TypeError):
            kind(client(*arguments), functions)
