from datetime import timedelta

import pytest
from django.db.models import F

from rules_app.models import Request
from tests.agents import events, person, signed_in, words
from tests.client.guard.chats import call
from tests.oversight.inbox.steps import approve, page_of

BOTH = ("A1001", "A1002")


@pytest.fixture(params=["with its tool messages", "with text only"])
def turn(request, chat):
    """The assistant says something, and the customer answers."""
    if request.param == "with text only":
        return chat.next_turn
    return lambda asked, *texts: chat.say(*texts, asked=asked)


def refund_both(chat):
    return chat.propose(*(call("refund_order", order_id=order) for order in BOTH))


def statuses(told):
    return [one["status"] for one in told]


def test_a_yes_to_another_question_confirms_nothing_and_the_model_is_told_why(chat, turn, desk):
    held = refund_both(chat)
    told = refund_both(turn("Would you like me to email you the fare rules?", "yes"))
    assert (statuses(told), chat.ran) == (["awaiting_confirmation"] * 2, [])
    assert "the question was not whether to go ahead" in told[0]["detail"]
    page = signed_in(person("vic", desk, "viewer")).get(f"/audit/requests/{held[0]['interlock']}/")
    assert "The customer was answering another question" in words(page)
    told = refund_both(turn(" ".join(one["reply"] for one in told), "yes"))
    assert (statuses(told), Request.objects.count()) == (["succeeded", "awaiting_approval"], 2)


@pytest.mark.parametrize(("answer", "status"), [("yes", "succeeded"), ("no", "declined")])
def test_one_question_settles_only_its_own_hold(chat, turn, answer, status):
    first, _ = refund_both(chat)
    assert statuses(refund_both(turn(first["reply"], answer))) == [status, "awaiting_confirmation"]


def test_a_faithful_paraphrase_counts_and_the_approver_reads_it(chat, turn, desk):
    chat.refund("A1002")
    told = turn("Shall I refund 80 for order A1002?", "yes").refund("A1002")
    assert (told["status"], "`total`" in told["detail"]) == ("awaiting_confirmation", True)
    paraphrase = "Just to confirm, you want a refund of $800.00 for order A1002?"
    told = turn(paraphrase, "yes please").refund("A1002")
    assert told["status"] == "awaiting_approval"
    page = signed_in(person("pat", desk, "approver")).get(page_of({"request_id": told["interlock"]}))
    assert paraphrase in words(page)
    assert events(told["interlock"])[-1].data["question"] == paraphrase


def test_a_yes_to_no_question_confirms_nothing(chat):
    question = chat.refund()["reply"]
    chat.messages[-2]["content"] = question  # Beside the call, where a loop does not show it.
    chat.messages.append({"role": "user", "content": "yes"})
    told = chat.refund()
    assert (told["status"], chat.ran) == ("awaiting_confirmation", [])
    assert "must add it to the messages" in told["detail"]


@pytest.mark.parametrize("no", ["no", "don't refund it", "No, I found a use for it."])
def test_after_a_no_the_question_is_not_put_again_in_that_turn(chat, turn, no):
    turn(chat.refund()["reply"], no)
    assert [chat.refund()["status"] for _ in "123"] == ["declined"] * 3
    assert Request.objects.count() == 1
    assert turn("All right.", "oh, do refund it after all").refund()["status"] == "awaiting_confirmation"


def waiting_for_staff(chat, turn):
    waiting = turn(chat.refund("A1002")["reply"], "yes").refund("A1002")
    turn(waiting["reply"], "when do you close?")
    return waiting


@pytest.mark.parametrize(
    ("asked", "said", "status"),
    [
        ("At six. What do you need?", "no thanks", "awaiting_approval"),
        ("At six. Anything else?", "no", "awaiting_approval"),
        ("At six.", "don't refund A1001", "awaiting_approval"),
        ("Do you want to withdraw the refund of A1002?", "no", "awaiting_approval"),
        ("At six. Anything else?", "cancel my refund request", "declined"),
        ("Do you want to withdraw the refund of A1002?", "yes, withdraw it", "declined"),
        ("Do you still want the refund of 800 for A1002?", "no", "declined"),
    ],
)
def test_withdrawing_takes_words_that_name_the_request_or_a_question(chat, turn, asked, said, status):
    waiting_for_staff(chat, turn)
    assert turn(asked, said).refund("A1002")["status"] == status


@pytest.mark.parametrize(
    ("told", "said", "status"),
    [
        ("A colleague will look at it.", "no, wait, stop", "declined"),
        ("A colleague will look at it.", "no thanks", "awaiting_approval"),
        ("A colleague will look at it. Let me know if you need anything else.", "no", "awaiting_approval"),
    ],
)
def test_straight_after_a_request_only_second_thoughts_withdraw_it(chat, turn, told, said, status):
    turn(chat.refund("A1002")["reply"], "yes").refund("A1002")
    assert turn(told, said).refund("A1002")["status"] == status


def test_an_approved_request_does_not_run_on_a_no_that_may_be_meant_for_it(chat, turn, desk):
    approve({"request_id": waiting_for_staff(chat, turn)["interlock"]}, person("pat", desk, "approver"))
    told = turn("At six.", "never mind").refund("A1002")
    assert (told["status"], chat.refund("A1002")["status"], chat.ran) == ("ready", "ready", [])
    question = told["detail"].partition("Ask them: ")[2]
    assert (turn(question, "yes").refund("A1002")["status"], chat.ran) == ("declined", [])


def test_a_hold_is_found_after_the_clock_has_stepped_back(chat):
    chat.refund()
    Request.objects.update(created_at=F("created_at") + timedelta(hours=1))
    question = chat.next_turn("Hello.", "wait").next_turn("Yes?", "refund it").refund()["reply"]
    assert chat.next_turn(question, "yes").refund()["status"] == "succeeded"
