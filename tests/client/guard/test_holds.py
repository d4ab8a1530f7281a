import json
from copy import deepcopy

from rules_app.models import Request
from tests.agents import events, person, run_out_of_time
from tests.client.guard.chats import both, call
from tests.oversight.inbox.steps import approve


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
