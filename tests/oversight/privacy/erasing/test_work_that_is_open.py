import pytest
from django.utils import timezone

from rules_app.gate.reports import settle
from rules_app.models import Conversation, Erasure, HistoryGap, Lock, Request, StoredReply, Ticket
from rules_app.oversight.privacy import eraser, erasures
from rules_app.oversight.privacy.plans import Overtaken, Work
from rules_app.oversight.privacy.retention import retain
from rules_app.store.jobs.leases import lease_end
from tests.agents import (
    Gate,
    events,
    publish,
    run_jobs,
    run_out_of_time,
)
from tests.gate.test_exclusive import VOUCHERS
from tests.oversight.privacy.erasing.nora import EMAIL, NORA, her_refund, is_erased, refunded
from tests.oversight.privacy.traces import days_pass, erase, everything, look


@pytest.mark.parametrize("crashed", [False, True])
def test_a_retry_of_an_erased_call_is_refused_and_not_run_again(desk, shop, crashed):
    gate = Gate(publish(VOUCHERS | {"rules": [{"id": "V1", "action": "ACT_VOUCHER"}]}, "vouchers"))
    body = {
        "conversation_id": "c",
        "intent": "give",
        "entities": {"amount": 5},
        "context": {"customer_id": NORA},
    }
    gate.report(granted := gate.ok("decisions", body, once="k"))
    if crashed:
        StoredReply.objects.update(encrypted="", lease_ends=timezone.now())
    erase(Request.objects.get().agent, NORA)
    retry = gate.send("decisions", body, once="k")
    assert (granted["status"], retry.status_code) == ("granted", 409)
    assert "erased" in retry.content.decode()
    assert not Request.objects.exists()


def test_a_hold_expires_and_can_no_longer_be_confirmed(desk, gate):
    held = her_refund(gate)
    assert look(desk, NORA).report["holds"] == 1
    assert erase(desk, NORA).status == "done"
    assert gate.send(f"requests/{held['request_id']}/confirm", {"answer": "yes"}).status_code == 404
    assert NORA not in everything()


def test_an_action_in_flight_or_unknown_keeps_its_record_and_lock_until_it_is_settled(desk, gate):
    earlier = gate.decide("track", {"order_id": "A7001"}, customer=NORA, conversation="hers")
    gate.report(earlier)
    granted = gate.confirm(her_refund(gate))
    erasure = erase(desk, NORA)
    assert (erasure.status, erasure.report["waits"]) == ("waiting", [granted["request_id"]])
    assert is_erased(earlier)
    run_out_of_time(granted["request_id"])
    assert gate.get(granted)["status"] == "unknown"
    run_jobs()
    assert Lock.objects.exists()
    assert not any(event.erased_by for event in events(granted["request_id"]))
    settle(request_id=granted["request_id"], actor="ann", succeeded=True, note=f"{NORA} says so")
    run_jobs()
    assert Erasure.objects.get().status == "done"
    assert NORA not in everything()


def test_someone_elses_hold_that_mentions_her_runs_as_it_was_shown(desk, gate):
    refunded(gate)
    his = gate.decide("refund", {"order_id": "A1001", "note": f"tell {EMAIL}"})
    assert erase(desk, NORA).status == "waiting"
    assert gate.confirm(his)["decision"]["params"]["note"] == f"tell {EMAIL}"
    gate.report(his)
    run_jobs()
    assert EMAIL not in everything()
    assert gate.get(his)["status"] == "succeeded"


def test_a_turn_under_way_is_waited_for(desk, gate):
    gate.say("hello", customer=NORA)
    ticket = Ticket.objects.create(conversation=Conversation.objects.get(), expires_at=lease_end())
    assert erase(desk, NORA).status == "waiting"
    ticket.delete()
    run_jobs()
    assert Erasure.objects.get().status == "done"
    assert NORA not in everything()


def test_erasure_does_not_reset_a_limit(db, monkeypatch):
    agent = publish(VOUCHERS)
    gate = Gate(agent)
    gate.report(gate.decide("voucher", {"amount": 150}, customer=NORA))
    assert erase(agent, NORA).report["limits_until"]
    assert gate.decide("voucher", {"amount": 150}, customer=NORA)["decision"]["reason"] == "state_unavailable"
    assert gate.decide("voucher", {"amount": 150}, customer="c2")["status"] == "granted"
    days_pass(monkeypatch, 32)
    assert gate.decide("voucher", {"amount": 150}, customer=NORA)["status"] == "granted"
    retain()
    assert not HistoryGap.objects.exists()


def test_of_two_processes_that_take_a_step_one_wins(desk, gate):
    refunded(gate)
    found = look(desk, NORA)
    erasures.confirm(actor="root", erasures=Erasure.objects.all())
    eraser.erase_further(Work(Erasure.objects.get()))
    late = Work(Erasure.objects.get(pk=found.pk))
    eraser.erase_further(Work(Erasure.objects.get()))
    with pytest.raises(Overtaken):
        eraser.erase_further(late)
    assert Erasure.objects.get().report["requests"] == 1
