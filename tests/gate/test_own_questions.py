"""A yes to the agent's own question, through the HTTP gate."""

import pytest

from tests.agents import Gate, at_once, events, person, publish, refund_desk, signed_in, words
from tests.oversight.privacy.traces import erase, everything

QUESTION = "I can refund order A1001 for $20.50. Shall I go ahead?"


def chat(question=QUESTION, answer="Yes, please go ahead.", opening="Please refund A1001 and A1002."):
    turns = [("user", opening), ("assistant", question), ("user", answer)]
    return [{"role": role, "content": text} for role, text in turns]


@pytest.fixture
def gate(desk):
    return Gate(publish(refund_desk() | {"own_question_counts": True}))


@pytest.mark.parametrize("resume", [False, True])
def test_one_yes_grants_the_call_once(gate, resume):
    read = {"id": "1", "type": "function", "function": {"name": "track", "arguments": "{}"}}
    messages = [
        *chat(),
        {"role": "assistant", "content": "Let me check.", "tool_calls": [read]},
        {"role": "tool", "tool_call_id": "1", "content": "delivered"},
    ]
    granted = gate.refund(messages=messages, resume=resume)
    assert granted["status"] == "granted"
    assert [one.kind for one in events(granted["request_id"])] == ["decision", "confirmation", "release"]
    again = gate.refund(messages=messages, resume=resume)
    assert again["status"] == "awaiting_confirmation" and "already been used" in again["detail"]


def test_a_yes_that_confirmed_a_hold_does_not_also_confirm_a_new_call(gate):
    held = gate.refund(messages=chat()[:1])
    assert "detail" not in held
    assert gate.confirm(held)["status"] == "granted"
    assert gate.refund(messages=chat(held["reply"]))["status"] == "awaiting_confirmation"


def test_an_earlier_hold_of_the_same_call_is_dropped(gate):
    held = gate.refund(messages=chat()[:1])
    assert gate.refund(messages=chat())["status"] == "granted"
    assert gate.confirm(held)["status"] == "declined"


def test_it_covers_no_other_call_and_no_approval(gate):
    assert gate.refund("A1002", messages=chat())["status"] == "awaiting_confirmation"
    large = chat("I can refund order A1002 for $800. Shall I go ahead?")
    assert gate.refund("A1002", messages=large)["status"] == "awaiting_approval"


def test_it_is_off_by_default(desk):
    assert Gate(desk).refund(messages=chat())["status"] == "awaiting_confirmation"


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_of_the_same_calls_made_at_once_only_one_gets_the_yes(gate):
    gate.decide("track", {"order_id": "A1001"})
    statuses = [one["status"] for one in at_once(4, lambda _: gate.refund(messages=chat()))]
    assert statuses.count("granted") == 1
    assert set(statuses) <= {"granted", "awaiting_confirmation", "declined"}


def test_the_timeline_shows_the_question_masked_and_erasure_removes_it(desk, gate):
    granted = gate.refund(messages=chat(f"Thank you, quill@example.org of Zanzibar. {QUESTION}"))
    gate.report(granted)
    client = signed_in(person("root", is_superuser=True))
    page = words(client.get(f"/audit/requests/{granted['request_id']}/"))
    assert "Before it made the call, the agent asked:" in page and QUESTION in page
    assert "Order id A1001 “A1001”" in page and "quill@example.org" not in page
    erase(desk, "c1")
    assert "Zanzibar" not in everything()
