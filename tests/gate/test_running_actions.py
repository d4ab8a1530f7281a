import threading
from collections import Counter

import pytest

from rules_app.handlers import NotDone
from rules_app.models import Job, Lock
from tests.agents import (
    Gate,
    at_once,
    connect,
    events,
    person,
    publish,
    refund_desk,
    run_jobs,
    run_out_of_time,
    signed_in,
    words,
)
from tests.processes import free_port
from tests.scripted_shop import Writes


def refund(gate, **more):
    return gate.confirm(gate.refund(execute=True, **more))


def with_refund(**changes):
    document = refund_desk()
    document["actions"]["ACT_REFUND"] |= changes
    return publish(document)


def test_an_action_is_sent_once_as_json_and_each_step_is_recorded(gate, shop):
    writes, answer = Writes(shop), refund(gate)
    assert (answer["status"], answer["reply"]) == ("succeeded", "Order A1001 is refunded.")
    assert gate.confirm(answer) == answer
    (sent,) = writes.seen
    assert (sent.body, sent.idempotency_key) == ({"order_id": "A1001", "total": 20.5}, answer["request_id"])
    attempt, ended = events(answer["request_id"])[-2:]
    assert (attempt.data["call"], ended.data["response"]) == ("shop: POST /refunds", "HTTP 200")
    assert ended.data["result"] == answer["executions"][0]["result"]


def test_without_execute_or_in_a_dry_run_the_console_runs_nothing(gate, shop):
    assert gate.refund(execute=True, dry_run=True)["status"] == "dry_run"
    assert gate.confirm(gate.refund())["status"] == "granted"
    run_jobs()
    assert shop.effects == []


def test_the_caller_cannot_report_on_what_the_console_runs(gate, shop):
    Writes(shop, 500)
    assert (
        gate.send(f"requests/{refund(gate)['request_id']}/executions", {"status": "failed"}).status_code
        == 409
    )


@pytest.mark.parametrize(
    ("manner", "status"),
    [
        (409, "failed"),
        (404, "failed"),
        (500, "unknown"),
        (503, "unknown"),
        (408, "unknown"),
        (303, "unknown"),
        ("reset", "unknown"),
        ("hang", "unknown"),
        (201, "succeeded"),
    ],
)
def test_only_what_is_certain_is_said_and_nothing_is_tried_again(gate, shop, settings, manner, status):
    settings.INTERLOCK_ACTION_SECONDS = 1 if manner == "hang" else 20
    writes, answer = Writes(shop, manner), refund(gate)
    writes.released.set()
    run_jobs()
    assert (answer["status"], gate.get(answer)["status"], len(writes.seen)) == (status, status, 1)
    assert Lock.objects.exists() == (status == "unknown")


@pytest.mark.parametrize(
    "run",
    [
        None,
        {"connection": "closed", "post": "/x"},
        {"connection": "absent", "post": "/x"},
        {"python": "os:system"},
    ],
)
def test_what_surely_was_not_sent_has_failed(gate, run):
    connect("closed", f"http://127.0.0.1:{free_port()}")
    with_refund(run=run)
    answer = refund(gate)
    assert answer["status"] == "failed"
    assert events(answer["request_id"])[-1].data["response"].startswith("Not sent: ")


def test_a_read_that_fails_leaves_nothing_to_settle(desk):
    connect("closed", f"http://127.0.0.1:{free_port()}")
    document = refund_desk()
    document["actions"]["ACT_TRACK"]["run"]["connection"] = "closed"
    assert Gate(publish(document)).decide("track", {"order_id": "A1001"}, execute=True)["status"] == "failed"


def test_an_idempotent_action_is_tried_again_under_the_same_key(gate, shop):
    with_refund(idempotent=True)
    writes, answer = Writes(shop, 500, "reset"), refund(gate)
    assert answer["status"] == "unknown"
    run_jobs()
    assert gate.get(answer)["status"] == "succeeded"
    assert [sent.idempotency_key for sent in writes.seen] == [answer["request_id"]] * 3
    assert (len(shop.effects), Job.objects.count()) == (1, 0)


def test_a_refusal_after_an_unknown_attempt_stays_unknown_and_the_tries_are_bounded(gate, shop):
    with_refund(idempotent=True)
    writes, answer = Writes(shop, 500, 409, 409, 409), refund(gate)
    run_jobs()
    assert (gate.get(answer)["status"], len(writes.seen)) == ("unknown", 3)


def test_a_crash_between_the_attempt_and_its_answer_is_unknown(gate, shop, monkeypatch):
    held = gate.refund(execute=True)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("rules_app.gate.execution.send", lambda *a: 1 / 0)
        gate.confirm(held)
    assert gate.confirm(held)["status"] == "running"
    run_out_of_time(held["request_id"])
    run_jobs()
    assert (gate.confirm(held)["status"], shop.effects) == ("unknown", [])


def test_a_crash_after_the_yes_is_made_good_by_a_job(gate, shop, monkeypatch):
    held = gate.refund(execute=True)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("rules_app.gate.holds.release", lambda *a: 1 / 0)
        gate.confirm(held)
    run_jobs()
    assert (gate.get(held)["status"], len(shop.effects)) == ("succeeded", 1)


def test_a_person_settles_an_unknown_outcome_which_opens_its_order_again(gate, desk, shop):
    Writes(shop, 500)
    first = gate.confirm(gate.decide("refund", {"order_id": "A1001", "note": "private words"}, execute=True))
    shop.data["orders"]["A1001"]["refunded"] = False
    second = refund(gate, conversation="other")
    run_jobs()
    assert gate.get(second)["status"] == "ready"
    client, url = (
        signed_in(person("pat", desk, "approver")),
        f"/agents/desk/unknown/{first['request_id']}/settle/",
    )
    assert "Unknown outcomes 1" in words(client.get("/"))
    listed = words(client.get("/agents/desk/unknown/"))
    assert "These are waiting" in listed
    assert ("shop: POST /refunds" in listed, "private words" in listed) == (True, False)
    assert "Say how you know" in words(client.post(url, {"outcome": "failed"}, follow=True))
    client.post(url, {"outcome": "failed", "note": "Not in the ledger"})
    assert "no longer unknown" in words(client.post(url, {"outcome": "succeeded", "note": "x"}, follow=True))
    assert "pat settled it as failed: Not in the ledger" in words(
        client.get(f"/audit/requests/{first['request_id']}/")
    )
    run_jobs()
    assert gate.get(second)["status"] == "succeeded"


@pytest.mark.django_db(transaction=True)
def test_sixteen_simultaneous_confirmations_run_one_action(gate, shop):
    writes, held = Writes(shop), gate.refund(execute=True)
    assert Counter(at_once(16, lambda _: gate.confirm(held)["status"])).keys() <= {"succeeded", "running"}
    assert (len(writes.seen), gate.get(held)["status"]) == (1, "succeeded")


def pays(params, idempotency_key):
    return {"paid": params["total"], "key": idempotency_key}


def declines(params, idempotency_key):
    raise NotDone("no funds")


def breaks(params, idempotency_key):
    raise OSError("the line went dead")


def dawdles(params, idempotency_key):
    threading.Event().wait(5)


@pytest.mark.parametrize(
    ("name", "status"),
    [("pays", "succeeded"), ("declines", "failed"), ("breaks", "unknown"), ("dawdles", "unknown")],
)
def test_a_registered_handler_runs_and_only_its_own_word_counts_as_failure(gate, settings, name, status):
    settings.INTERLOCK_HANDLERS = {"refund": f"{__name__}:{name}"}
    settings.INTERLOCK_ACTION_SECONDS = 0.2 if name == "dawdles" else 20
    with_refund(run={"python": "refund"})
    answer = refund(gate)
    assert answer["status"] == status
    if name == "pays":
        assert answer["executions"][0]["result"] == {"paid": 20.5, "key": answer["request_id"]}


def test_a_handler_can_be_registered_by_entry_point(gate, tmp_path, monkeypatch):
    (tmp_path / "till-1.dist-info").mkdir()
    (tmp_path / "till-1.dist-info/METADATA").write_text("Name: till\nVersion: 1\n")
    (tmp_path / "till-1.dist-info/entry_points.txt").write_text(
        f"[interlock.actions]\nrefund = {__name__}:pays\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with_refund(run={"python": "refund"})
    assert refund(gate)["status"] == "succeeded"
