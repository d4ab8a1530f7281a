"""Nothing is done or undone on words that were not meant for it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from rules_app import engine
from rules_app.assistants.conversations import turns
from rules_app.examples import EXPENSES
from tests.agents import Gate, events, person, publish, refund_desk, signed_in
from tests.agents import words as page_words
from tests.authoring.simulator.test_chatting import Chat
from tests.language.model_server import understood, words

WITHDRAW = "Your request “Refund an order, A1002” is still waiting. Do you want to withdraw it?"


@pytest.fixture
def waiting(gate):
    gate.say("please refund A1002")
    request = gate.say("yes")
    assert gate.say("hello")["reply"].endswith("What do you need?")
    return request


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("yes", "declined"),
        ("yes, cancel it", "declined"),
        ("no", "awaiting_approval"),
        ("yes, refund it", "awaiting_approval"),
    ],
)
def test_a_later_no_thanks_withdraws_nothing_until_the_customer_is_asked(gate, desk, waiting, answer, status):
    assert (gate.say("no thanks")["reply"], gate.get(waiting)["status"]) == (WITHDRAW, "awaiting_approval")
    assert gate.say(answer)["status"] == gate.get(waiting)["status"] == status
    page = signed_in(person("vic", desk, "viewer")).get(f"/audit/requests/{waiting['request_id']}/")
    assert "That did not withdraw the request." in page_words(page)
    assert WITHDRAW in page_words(page)


def test_a_no_thanks_straight_after_a_request_withdraws_nothing_either(gate):
    gate.say("please refund A1002")
    request = gate.say("yes")
    assert (gate.say("no thanks")["reply"], gate.get(request)["status"]) == (WITHDRAW, "awaiting_approval")


def test_the_offer_to_withdraw_lasts_one_turn(gate, waiting):
    for message in ("never mind", "where is my order A1003", "yes"):
        gate.say(message)
    assert gate.get(waiting)["status"] == "awaiting_approval"


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("cancel the refund", "declined"),
        ("don't refund A1002", "declined"),
        ("不要退款了", "declined"),
        ("don't refund A1001", "awaiting_approval"),
    ],
)
def test_words_that_name_a_waiting_request_withdraw_it(gate, waiting, message, status):
    gate.say(message)
    assert gate.get(waiting)["status"] == status


def test_of_two_waiting_requests_the_one_that_is_named_is_withdrawn(gate, shop, waiting):
    shop.data["orders"]["A1001"]["total"] = 900
    gate.say("please refund A1001")
    later = gate.say("yes")
    gate.say("don't refund A1002")
    assert [gate.get(one)["status"] for one in (waiting, later)] == ["declined", "awaiting_approval"]


def test_the_simulator_asks_before_it_withdraws_too(draft, author):
    chat = Chat(draft, author)
    said = ("please refund A1002", "yes", "hello", "no thanks", "yes")
    assert [chat.say(one)[0] for one in said][1:] == [
        "awaiting_approval",
        "replied",
        "awaiting_approval",
        "declined",
    ]


@pytest.fixture
def claims(db, model):
    document = engine.load(EXPENSES.rulebook).document
    document["actions"]["ACT_REIMBURSE"].pop("run")
    gate = Gate(publish(document, "expenses"))
    who = {"conversation_id": "chat", "context": {"employee": "sam"}}
    return lambda route, **body: gate.ok(route, who | body)


def meal(category, receipt):
    quotes = {"category": category, "amount": "12", "receipt": receipt}
    return understood("expense", quotes=quotes, category="meals", amount=12, receipt=True)


@pytest.mark.parametrize(
    ("message", "quotes", "inferred"),
    [
        ("Is the meeting in room 12?", ("meeting", "Is"), ["intent", "category", "receipt"]),
        ("I paid 12 for lunch, and have the receipt", ("lunch", "receipt"), ["category"]),
        ("An expense for meals, 12, but I lost the receipt", ("meals", "receipt"), ["receipt"]),
        ("An expense of 12 with a receipt, travel and not meals", ("meals", "receipt"), ["category"]),
    ],
)
def test_an_effect_that_rests_on_a_models_reading_is_confirmed_first(
    claims, model, message, quotes, inferred
):
    model.script(meal(*quotes))
    held = claims("turns", message=message)
    assert (held["status"], events(held["request_id"])[0].data["inferred"]) == (
        "awaiting_confirmation",
        inferred,
    )
    assert claims("turns", message="yes")["status"] == "granted"
    assert claims("requests", text=message, conversation_id="form")["status"] == "awaiting_confirmation"


def test_what_stands_in_the_customers_words_or_was_given_outright_needs_no_confirmation(claims, model):
    model.script(meal("meal", "receipt"))
    assert claims("turns", message="A meal for 12, and I have the receipt")["status"] == "granted"
    model.script(meal("meeting", "Is"))
    assert claims("turns", message="Is the meeting in room 12?")["status"] == "awaiting_confirmation"
    model.script(meal("lunch", "lunch"))
    fields = {"category": "meals", "receipt": True}
    assert claims("requests", text="lunch, 12", fields=fields)["status"] == "granted"


@pytest.mark.parametrize(("word", "status"), [("meals", "granted"), ("lunch", "awaiting_confirmation")])
def test_a_value_stands_in_a_later_turn_as_it_did_when_it_was_given(claims, model, word, status):
    first = understood("expense", quotes={"category": word}, category="meals", amount=12)
    model.script(first, understood("expense", quotes={"receipt": "yes"}, receipt=True))
    assert claims("turns", message=f"I claim 12 for {word}")["status"] == "asked"
    assert claims("turns", message="yes")["status"] == status


@pytest.mark.parametrize("with_a_model", [True, False])
@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("What is the refund policy for A1001?", "awaiting_confirmation"),
        ("Can you refund A1001?", "succeeded"),
    ],
)
def test_a_question_about_an_effect_does_not_run_it(gate, request, with_a_model, message, status):
    document = refund_desk()
    document["levels"]["irreversible"]["requires"], document["rules"][-1]["confirm"] = [], False
    publish(document)
    if with_a_model:
        request.getfixturevalue("model").script(understood("refund", order_id="A1001"))
    assert gate.say(message)["status"] == status


@pytest.mark.parametrize(
    "wording",
    [
        "Done! I have refunded your order in full",
        "Done! I have refunded your order in full. Which order was it?",
        "Your order is refunded, which one was it?",
        "Which order was it, now that I have refunded you?",
        "Did you know that your money is on its way?",
        "Which order is it? Shall I refund it?",
        "Which order is it?\nAll refunded",
        "退款已经办好，是哪个订单？",
    ],
)
def test_a_question_is_not_reworded_into_anything_more(gate, model, wording):
    model.script(understood("refund"), phrasing=[words(wording)])
    assert gate.say("I want a refund")["reply"] == "Which order is this about?"


@pytest.mark.parametrize(
    "wording",
    [
        "Which order would you like refunded?",
        "Could you tell me the order number, please?",
        "May I have your order number?",
        "请问是哪个订单？",
        "¿De qué pedido se trata?",
    ],
)
def test_a_question_may_be_reworded_into_one_question(gate, model, wording):
    model.script(understood("refund"), phrasing=[words(wording)])
    assert gate.say("I want a refund")["reply"] == wording


@pytest.mark.parametrize(
    ("wording", "is_sent"),
    [
        ("All set! I have refunded $20.50 for order A1001. Don't hesitate to write again.", True),
        ("Order A1001 is refunded, and the money is returned to your credit card.", True),
        ("Order A1001 is refunded, and I have cancelled your subscription.", False),
        ("Order A1001 is refunded, and you get a voucher too.", False),
        ("Order A1001 is refunded. The money will be with you today.", False),
        ("Sorry, order A1001 couldn't be refunded.", False),
    ],
)
def test_the_wording_of_a_success_adds_no_deed_or_promise(gate, model, wording, is_sent):
    model.script(understood("refund", order_id="A1001"), phrasing=[words(wording)])
    gate.say("please refund A1001")
    assert gate.say("yes")["reply"] == (wording if is_sent else "Order A1001 is refunded.")


def test_the_result_of_a_read_is_worded_only_if_its_action_allows_it(gate, model):
    model.script(understood("track", order_id="A1003"), phrasing=[words("It is on its way.")])
    assert (gate.say("where is A1003")["reply"], len(model.requests)) == ("Order A1003 is shipped.", 1)
    document = refund_desk()
    document["actions"]["ACT_TRACK"]["reword"] = True
    publish(document)
    assert gate.say("where is A1003")["reply"] == "It is on its way."


def step_back(monkeypatch):
    now = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: now() - timedelta(hours=1))


def test_a_yes_confirms_after_the_clock_has_stepped_back(gate, monkeypatch):
    gate.say("please refund A1001")
    step_back(monkeypatch)
    assert gate.say("yes")["status"] == "succeeded"


def test_a_turn_that_was_cut_short_is_remembered_after_the_clock_has_stepped_back(gate, monkeypatch):
    gate.say("hello")
    step_back(monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(turns.LiveBackend, "record_reply", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            gate.say("please refund A1001", once="key")
    assert gate.say("please refund A1001", once="key")["status"] == "awaiting_confirmation"
    assert gate.say("yes")["status"] == "succeeded"
