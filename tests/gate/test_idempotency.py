from functools import partial

import pytest

from audit_app import sql
from audit_app.models import Event
from rules_app.gate import decisions, idempotency
from rules_app.models import Request, StoredReply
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


def crash_after_the_commit(monkeypatch, call):
    commit = decisions.commit
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(decisions, "commit", lambda *given, **named: commit(*given, **named) and 1 / 0)
        call()


def test_a_grant_and_its_stored_answer_commit_together(gate, monkeypatch):
    track = partial(gate.decide, "track", {"order_id": "A1001"}, once="a")
    crash_after_the_commit(monkeypatch, track)
    answer = track()
    assert (answer["status"], answer["request_id"]) == ("granted", str(Request.objects.get().pk))


def test_a_crash_before_the_console_acts_does_not_lead_to_a_second_request(gate, monkeypatch):
    track = partial(gate.decide, "track", {"order_id": "A1001"}, execute=True, once="a")
    crash_after_the_commit(monkeypatch, track)
    assert (track()["status"], Request.objects.count()) == ("running", 1)


def test_a_stored_answer_has_all_that_the_first_had(gate):
    first, second = (gate.decide("track", {"order_id": 5.5}, trace=True, once="a") for _ in range(2))
    assert first == second and first["detail"] and first["decision"]["trace"]


@pytest.fixture
def unaware(monkeypatch):
    """From now on a call first sees its key as unused, as if another were committing it just then."""

    def begin():
        run = sql.run

        def once_blind(statement, values):
            if not statement.startswith(idempotency._KEY_IN_USE):
                return run(statement, values)
            monkeypatch.setattr(sql, "run", run)
            return []

        monkeypatch.setattr(sql, "run", once_blind)

    return begin


@pytest.mark.parametrize("resume", [False, True])
def test_a_call_that_loses_the_race_for_its_key_gets_the_winners_answer(gate, unaware, resume):
    first = gate.refund(once="a", resume=resume)
    recorded = Event.objects.count()
    unaware()
    assert gate.refund(once="a", resume=resume) == first
    unaware()
    other = gate.send("decisions", {"conversation_id": "other", "intent": "track"}, "a")
    assert (other.json()["code"], Event.objects.count()) == ("key_reused", recorded)


@pytest.mark.parametrize("status", ["succeeded", "interrupted"])
def test_a_report_that_loses_the_race_for_its_key_gets_the_winners_answer(gate, unaware, status):
    route = f"requests/{gate.decide('track', {'order_id': 'A1001'})['request_id']}/executions"
    first, recorded = gate.send(route, {"status": status}, "a").json(), Event.objects.count()
    unaware()
    again = gate.send(route, {"status": status}, "a")
    assert (again.json(), again["Idempotent-Replayed"], Event.objects.count()) == (first, "true", recorded)


def test_a_refused_report_is_recorded_and_leaves_its_key_unused(gate):
    held = gate.refund()
    refused = gate.send(f"requests/{held['request_id']}/executions", {"status": "succeeded"}, "a")
    assert (refused.status_code, Event.objects.latest("pk").data["refused"]) == (409, "not_granted")
    assert not StoredReply.objects.exists()


def test_a_turn_that_is_retried_late_does_not_bring_back_its_question(gate, shop, monkeypatch):
    crash_after_the_commit(monkeypatch, partial(gate.say, "I want a refund for A1001", once="a"))
    later = gate.say("I want a refund for A1002")
    gate.say("I want a refund for A1001", once="a")
    assert gate.say("yes")["request_id"] == later["request_id"]
