"""The chat's sample customers, openers and results, and the words of a simulated decision."""

import pytest

from rules_app import engine
from rules_app.authoring.simulator.chat import Chat, ChatOptions, say
from rules_app.authoring.simulator.decisions import simulate
from rules_app.authoring.simulator.samples import sample_customers
from rules_app.examples import AIRLINE, ORDER_ASSISTANT, RETAIL
from rules_app.models import Agent
from tests.agents import person, publish, refund_desk, signed_in, words

PAID = {"customer_id": "c1", "status": "paid", "total": 20, "refunded": False}
LINE = {"context": {"customer_id": "c1"}, "state": {"order": PAID}}


def talk(rulebook, line, *messages, chat=None, status="succeeded"):
    chat, options = chat or Chat(), ChatOptions(line, False, status, None)
    return [say(Agent(), rulebook, chat, options, message, None) for message in messages][-1]


@pytest.mark.parametrize("example", [ORDER_ASSISTANT, RETAIL, AIRLINE], ids=lambda one: one.slug)
def test_every_opener_is_understood_and_the_first_runs_to_its_end_on_the_offered_answers(db, example):
    rulebook = engine.load(example.rulebook)
    customers = sample_customers(rulebook)
    for opener in (opener for customer in customers for opener in customer.openers):
        exchange = talk(rulebook, opener.line, opener.message)
        heard = exchange.turn.interpretation.understanding.intent
        assert (heard, exchange.waiting, list(exchange.turn.earlier)) == (opener.intent, "", [])
    chat, first = Chat(), customers[0].openers[0]
    exchange = talk(rulebook, first.line, first.message, chat=chat)
    answers = dict(first.answers)
    while exchange.asked:
        exchange = talk(rulebook, first.line, answers.pop(exchange.asked), chat=chat)
    assert exchange.turn.answer["status"] == "awaiting_confirmation"
    assert talk(rulebook, first.line, "Yes", chat=chat).turn.answer["status"] == "succeeded"


@pytest.mark.parametrize(
    ("status", "template", "reply"),
    [
        ("succeeded", "Refund {result.refund.id} is on its way.", "Refund [sample refund id] is on its way."),
        ("succeeded", "{result.total:money(USD)} for {result.order_id}.", "$20.00 for A1001."),
        ("succeeded", "The shop says {result}.", "The shop says [sample result]."),
        ("failed", "No: {result.error}.", "No: [sample error]."),
    ],
)
def test_what_a_reply_inserts_from_a_pretended_result_is_a_sample(db, status, template, reply):
    document = refund_desk()
    document["actions"]["ACT_REFUND"]["say"] |= {"done": template, "failed": template}
    exchange = talk(engine.build(document), LINE, "please refund A1001", "yes", status=status)
    assert (exchange.turn.answer["reply"], "with a sample" in exchange.note) == (reply, True)


def test_a_pretended_read_answers_with_the_state_of_its_lookup(db):
    exchange = talk(engine.build(refund_desk()), LINE, "where is my order A1001")
    assert exchange.turn.answer["reply"] == "Order A1001 is paid."


@pytest.mark.parametrize(("context", "found"), [({}, "nora_quill"), ({"customer_id": "theo"}, "theo")])
def test_a_sample_identifies_the_chats_customer_or_one_from_the_scenarios(db, context, found):
    messages = ("look up my account by email", "someone@example.org")
    exchange = talk(engine.load(RETAIL.rulebook), {"context": context}, *messages)
    assert exchange.turn.answer["reply"] == f"Thank you. Your user id is {found}."


def test_state_that_cannot_be_read_is_not_blamed_on_the_customers_missing_values(db):
    document = refund_desk()
    document["fields"]["share"] = {"type": "number", "from": "state", "expr": "1 / order.total"}
    document["fields"]["why"] = {"type": "string", "from": "user"}
    document["rules"][:0] = [
        {"id": "A", "when": {"why": "whim"}, "action": "ACT_REFUSE"},
        {"id": "B", "when": {"share": {"gt": 1}}, "action": "ACT_REFUSE"},
    ]
    given = {"intent": "refund", "entities": {"order_id": "A1001"}, "state": {"order": PAID | {"total": 0}}}
    run = simulate(Agent(), engine.build(document), LINE | given, live=False)
    assert set(run.evaluation.decision.missing) == {"share", "why"}
    assert "live state could not be read for “Share”." in run.explanation


def test_the_form_has_only_what_the_intent_reads_and_by_its_label(db):
    agent = publish(engine.load(AIRLINE.rulebook).document)
    client, url = signed_in(person("vic", agent, "viewer")), agent.live.url("simulator")
    for intent, says in (("cancel_reservation", True), ("book_reservation", False)):
        page = client.post(url, {"intent": intent})
        inputs = page.context["form"].fields
        assert ("field:reservation_id" in inputs, "field:origin" in inputs) == (says, not says)
        assert "_" not in words(page).partition("The customer says")[2].partition("sample lookups")[0]


def test_an_opener_brings_its_scenarios_state_and_a_wrong_number_brings_none(draft, author):
    client, url = signed_in(author), draft.url("chat")
    opened = client.post(f"{url}?customer=1", {"opener": "1", "mode": "live"})
    assert (opened.context["live"], "status: shipped" in opened.text) == (False, True)
    assert client.post(f"{url}?customer=x", {"opener": "9", "mode": "live"}).context["live"]
