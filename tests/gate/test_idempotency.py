import pytest

from rules_app.models import Request
from tests.agents import Gate, at_once, publish, refund_desk


def test_a_grant_is_replayed_under_its_own_key_only(gate):
    held = gate.refund()
    granted = gate.confirm(held, once="a")
    assert granted["status"] == "granted"
    assert gate.confirm(held, once="a") == granted
    assert gate.confirm(held, once="b")["status"] == "running"


@pytest.mark.django_db(transaction=True)
def test_simultaneous_calls_under_one_key_make_one_request(gate):
    answers = at_once(8, lambda _: gate.decide("track", {"order_id": "A1001"}, once="a"))
    assert all(answer == answers[0] for answer in answers)
    assert (answers[0]["status"], Request.objects.count()) == ("granted", 1)


def test_a_key_cannot_be_used_for_another_call(gate):
    first, second = gate.refund(once="a"), gate.refund()
    assert (
        gate.send("decisions", {"conversation_id": "c", "intent": "track"}, "a").json()["code"]
        == "key_reused"
    )
    gate.confirm(first, "no", once="b")
    assert gate.send(f"requests/{second['request_id']}/confirm", {"answer": "no"}, "b").status_code == 409


def test_keys_are_per_agent(gate):
    other = Gate(publish(refund_desk(), "other"))
    assert gate.refund(once="a")["request_id"] != other.refund(once="a")["request_id"]


def test_a_call_that_was_refused_as_invalid_does_not_use_up_its_key(gate):
    body = {"conversation_id": "c", "intent": "refund", "context": {"customer_id": 5}}
    assert gate.send("decisions", body, "a").status_code == 400
    assert gate.refund(once="a")["status"] == "awaiting_confirmation"


def test_a_crash_after_the_commit_does_not_lead_to_a_second_request(gate, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("rules_app.gate.decisions.answer", lambda *a, **k: 1 / 0)
        gate.decide("track", {"order_id": "A1001"}, once="a")
    assert gate.decide("track", {"order_id": "A1001"}, once="a")["status"] == "running"
    assert Request.objects.count() == 1


def test_a_turn_that_is_retried_late_does_not_bring_back_its_question(gate, shop, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("rules_app.gate.decisions.answer", lambda *a, **k: 1 / 0)
        gate.say("I want a refund for A1001", once="a")
    later = gate.say("I want a refund for A1002")
    gate.say("I want a refund for A1001", once="a")
    assert gate.say("yes")["request_id"] == later["request_id"]
