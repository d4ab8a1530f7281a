import asyncio
import json
from copy import deepcopy
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import count

import pytest
from openai.types.chat import ChatCompletionMessage

from console.client import AsyncClient, AsyncGuard, Client, Guard, NotDone
from console.client.values import as_json, dumps, with_floats
from rules_app.models import Request
from tests.agents import events, person, publish, refund_desk, run_out_of_time
from tests.approvals.steps import approve
from tests.sequences import recall_desk

IDS = count()
WHO = {"conversation_id": "chat", "context": {"customer_id": "c1"}}
both = pytest.mark.parametrize("flavour", ["blocking", "async"])


@pytest.fixture
def flavour():
    """The two share their logic, so only what calls a function is tested in both."""
    return "blocking"


def call(name, call_id=None, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": call_id or f"call_{next(IDS)}", "type": "function", "function": function}


class Chat:
    """A loop that keeps nothing but its messages, as JSON, and makes a new guard for each step."""

    def __init__(self, connect, url, key):
        self.messages, self.ran = [], []
        self.functions = {
            name: self.recorder(name) for name in ("track_order", "refund_order", "stop_parcel")
        }
        self.guard = lambda: connect(url, key, self.functions, retries=1)

    def recorder(self, name):
        return lambda **params: self.ran.append((name, params)) or {"did": name}

    def say(self, *texts):
        self.messages += [{"role": "assistant", "content": "…"}]
        self.messages += [{"role": "user", "content": text} for text in texts]
        return self

    def next_turn(self, assistant, *texts):
        """For a loop that keeps only the text of each turn."""
        self.messages = [one for one in self.messages if one["role"] != "tool" and one["content"] is not None]
        self.say(*texts).messages[-len(texts) - 1]["content"] = assistant
        return self

    def propose(self, *calls, **more):
        self.messages.append({"role": "assistant", "content": None, "tool_calls": list(calls)})
        results = self.guard().run(calls, self.messages, **WHO | more)
        assert [one["tool_call_id"] for one in results] == [one["id"] for one in calls]
        self.messages = json.loads(json.dumps(self.messages + results))
        return [json.loads(one["content"].encode()) for one in results]

    def call(self, name, order="A1001", **more):
        return self.propose(call(name, order_id=order), **more)[0]

    def refund(self, order="A1001"):
        return self.call("refund_order", order)


@pytest.fixture
def chat(connect, relay, gate):
    return Chat(connect, relay.url, gate.key).say("It is about A1001, A1002, A1003 and A1004.")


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


@both
def test_the_customers_next_message_completes_a_hold_with_the_decisions_parameters(chat, gate):
    held = chat.refund()
    done = chat.say("Yes please").refund()
    assert (done["status"], done["interlock"]) == ("succeeded", held["interlock"])
    assert json.dumps(chat.ran) == '[["refund_order", {"order_id": "A1001", "total": 20.5}]]'
    confirmation = events(held["interlock"])[1].data
    assert (confirmation["judged_by"], confirmation["message"]) == ("code", "Yes please")
    assert chat.refund()["status"] == "awaiting_confirmation"
    assert len(chat.ran) == 1


def test_nothing_but_a_plain_yes_in_their_very_next_turn_confirms(chat):
    chat.say("yes").refund()
    chat.messages.append({"role": "assistant", "content": "yes"})
    waits = [
        chat.refund(),
        chat.say("yes, if it is free").refund(),
        chat.say("yes", "wait, not that one").refund(),
        chat.say("What time do you close?").say("yes").refund(),
        chat.say("yes").say("no, wait").refund(),
        chat.say("yes" + " " * 20_000 + "unless").refund(),
        chat.say("").refund(),
    ]
    assert {one["status"] for one in waits} == {"awaiting_confirmation"}
    assert (chat.say("no").refund()["status"], chat.ran, Request.objects.count()) == ("declined", [], 1)


def test_a_yes_belongs_to_its_own_call_and_conversation(chat):
    chat.refund()
    chat.say("yes")
    assert chat.refund("A1002")["status"] == "awaiting_confirmation"
    assert chat.call("refund_order", conversation_id="another")["status"] == "awaiting_confirmation"
    assert chat.ran == []


def test_a_call_that_is_respelt_or_doubled_is_one_request(chat):
    chat.propose(call("refund_order", order_id="A1001"), call("refund_order", order_id="A1001"))
    chat.say("yes").propose(call("refund_order", note=None, order_id="A1001"))
    assert (len(chat.ran), Request.objects.count()) == (1, 1)


def test_a_late_yes_runs_nothing_and_a_forgotten_hold_is_asked_afresh(chat):
    run_out_of_time(chat.refund()["interlock"])
    assert chat.say("yes").refund()["status"] == "expired"
    run_out_of_time(chat.refund()["interlock"])
    assert chat.say("hello").say("refund it after all").refund()["status"] == "awaiting_confirmation"
    assert chat.ran == []


def test_an_approved_request_is_claimed_and_run_once(chat, desk):
    held = chat.refund("A1002")
    assert chat.say("yes").refund("A1002")["status"] == "awaiting_approval"
    assert chat.say("any news?").refund("A1002")["status"] == "awaiting_approval"
    approve({"request_id": held["interlock"]}, person("pat", desk, "approver"))
    before = deepcopy(chat.say("and now?").messages)
    assert chat.refund("A1002")["status"] == "succeeded"
    chat.messages = before
    assert chat.refund("A1002")["result"] == {"did": "refund_order"}
    assert chat.ran == [("refund_order", {"order_id": "A1002", "total": 800})]


def test_a_loop_that_keeps_only_text_completes_holds_too(chat, desk):
    held = chat.refund("A1002")
    waiting = chat.next_turn(f"Of course. {held['reply']}", "yes").refund("A1002")
    assert (waiting["status"], waiting["interlock"]) == ("awaiting_approval", held["interlock"])
    assert chat.next_turn(waiting["reply"], "any news?").refund("A1002")["interlock"] == held["interlock"]
    approve({"request_id": held["interlock"]}, person("pat", desk, "approver"))
    assert chat.next_turn("Not yet.", "and now?").refund("A1002")["status"] == "succeeded"
    assert (len(chat.ran), Request.objects.count()) == (1, 1)


def test_with_only_text_a_yes_must_answer_that_very_question(chat):
    question = chat.refund()["reply"]
    waits = [
        chat.next_turn("Is there anything else?", "yes").refund(),
        chat.next_turn(question, "hello").next_turn(question, "yes").refund(),
        chat.next_turn(question, "yes").next_turn("Sure?", "").refund(),
        chat.next_turn(question, "yes, if it is free").refund(),
        chat.next_turn(question, "yes", "wait").refund(),
        chat.next_turn(question, "yes").refund("A1002"),
    ]
    assert ({one["status"] for one in waits}, chat.ran) == ({"awaiting_confirmation"}, [])
    chat.next_turn("Which?", "A1001").refund()
    other = chat.next_turn(question, "yes").call("refund_order", context={"customer_id": "c2"})
    assert (other["status"], chat.refund()["status"]) == ("replied", "succeeded")
    for _ in "12":
        chat.messages = [one for one in chat.messages if one["role"] != "tool"]
        chat.propose(call("refund_order", order_id="A1001"))
    assert len(chat.ran) == 1


def test_with_only_text_a_no_declines_before_and_after_the_confirmation(chat):
    assert chat.next_turn(chat.refund()["reply"], "no").refund()["status"] == "declined"
    waiting = chat.next_turn(chat.refund("A1002")["reply"], "yes").refund("A1002")
    assert chat.next_turn(waiting["reply"], "never mind").refund("A1002")["status"] == "declined"


def test_an_approved_request_can_be_resumed_with_no_model(chat, desk):
    held = chat.refund("A1002")
    chat.say("yes").refund("A1002")
    approve({"request_id": held["interlock"]}, person("pat", desk, "approver"))
    assert [chat.guard().resume(held["interlock"])["status"] for _ in "12"] == ["succeeded"] * 2
    assert len(chat.ran) == 1


def test_a_no_calls_off_what_staff_have_approved(chat, desk):
    held = chat.refund("A1002")
    chat.say("yes").refund("A1002")
    approve({"request_id": held["interlock"]}, person("pat", desk, "approver"))
    assert (chat.say("never mind").refund("A1002")["status"], chat.ran) == ("declined", [])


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


def test_calls_count_against_a_run(chat, gate):
    run_id = gate.ok("runs", {"goal": "Track A1001", "drive": False, "max_steps": 1})["run_id"]
    assert [chat.call("track_order", run_id=run_id)["status"] for _ in "12"] == ["succeeded", "replied"]


def test_sdk_objects_and_responses_items_are_read(chat):
    reply = ChatCompletionMessage(role="assistant", tool_calls=[call("refund_order", order_id="A1001")])
    messages = [{"role": "user", "content": [{"type": "input_text", "text": "refund A1001"}]}, reply]
    messages += [*chat.guard().run(reply.tool_calls, messages, **WHO), ("user", "yes")]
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


def test_any_result_becomes_json():
    @dataclass
    class Parcel:
        due: date

    class Mute:
        def __str__(self):
            raise ValueError

    loop = []
    loop.append(loop)
    result = {
        1: Parcel(date(2030, 1, 31)),
        "odd": [float("nan"), {7}, b"\xff", Mute(), loop, Decimal("1.10")],
    }
    assert dumps(as_json(result), ensure_ascii=False) == (
        '{"1": {"due": "2030-01-31"}, "odd": ["nan", [7], "\ufffd", "<Mute>", ["…"], 1.10]}'
    )
    assert as_json(10**5000) == "<int>"


def test_a_number_becomes_a_float_only_where_that_does_not_change_it():
    numbers = ["0.58", "0.12345678901234567890123", "12345678901234567890.0", "1E+999999"]
    kinds = [type(one) for one in with_floats({"all": [Decimal(text) for text in numbers]})["all"]]
    assert kinds == [float, Decimal, int, Decimal]
