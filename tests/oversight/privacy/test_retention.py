import pytest
from django.urls import reverse

from audit_app.incidents.services import add_requests, open_incident, set_closed
from audit_app.models import Event, RequestSummary
from rules_app.models import Conversation, Erasure, Original, Request
from rules_app.oversight.privacy import retention
from rules_app.oversight.privacy.retention import days_kept, retain, set_retention
from tests.agents import Gate, last_change, publish, refund_desk, run_jobs, run_out_of_time, words
from tests.gate.test_exclusive import VOUCHERS
from tests.oversight.privacy.traces import days_pass, everything, look, verifies


def keep(agent, days):
    set_retention(actor="root", agent=agent, days=days)
    run_jobs()


def kept():
    return {str(pk) for pk in RequestSummary.objects.filter(erased=False).values_list("pk", flat=True)}


def test_old_requests_go_in_batches_and_newer_ones_and_other_agents_stay(desk, gate, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    for n in range(5):
        gate.say("hello from Zanzibar", conversation=f"chat{n}", once=f"key{n}")
    elsewhere = Gate(publish(refund_desk(), "other")).say("hello")
    days_pass(monkeypatch, 11)
    new = gate.say("hello again", conversation="chat0")
    keep(desk, 10)
    assert kept() == {elsewhere["request_id"], new["request_id"]}
    assert "zanzibar" not in everything()
    assert "hello again" in everything()
    assert (Request.objects.count(), Conversation.objects.count()) == (2, 2)
    logged = [event.data["summary"] for event in Event.objects.filter(kind="erasure")]
    assert logged == ["Erased for being older than 10 days"] * 3
    assert verifies()


def test_what_a_person_still_needs_is_kept_until_they_do_not(desk, gate, monkeypatch):
    unknown, gathered = gate.confirm(gate.refund()), gate.decide("chitchat", conversation="other")
    run_out_of_time(unknown["request_id"])
    assert gate.get(unknown)["status"] == "unknown"
    incident = open_incident(actor="ann", agent="desk", title="Odd")
    add_requests(
        actor="ann", incident=incident, requests=RequestSummary.objects.filter(pk=gathered["request_id"])
    )
    days_pass(monkeypatch, 3)
    keep(desk, 1)
    assert len(kept()) == 2
    gate.report(unknown)
    set_closed(actor="ann", incident=incident, closed=True)
    retain()
    assert kept() == set()


def test_an_action_is_kept_for_as_long_as_a_limit_reads_it(db, monkeypatch):
    gate = Gate(agent := publish(VOUCHERS))
    gate.report(given := gate.decide("voucher", {"amount": 150}))
    gate.decide("voucher", {"amount": 150})
    days_pass(monkeypatch, 3)
    keep(agent, 1)
    assert kept() == {given["request_id"]}
    days_pass(monkeypatch, 29)
    retain()
    assert kept() == set()


def test_originals_and_unconfirmed_erasures_go_with_no_retention_set(desk, gate, monkeypatch):
    gate.decide("refund", {"order_id": "A1001", "note": "private"})
    look(desk, "c1")
    days_pass(monkeypatch, 30)
    retain()
    assert (Original.objects.count(), Erasure.objects.get().encrypted) == (1, "")
    days_pass(monkeypatch, 2)
    retain()
    assert (Original.objects.count(), len(kept())) == (0, 1)


def test_a_limit_that_would_erase_at_once_is_confirmed_first(desk, gate, admin, monkeypatch):
    gate.decide("chitchat")
    RequestSummary.objects.update(at="2020-01-01T00:00Z")
    url = reverse("retention", args=["desk"])
    assert "1 request is older than 30 days" in words(admin.post(url, {"days": 30}))
    assert "older than 3 days" in words(admin.post(url, {"days": 3, "confirmed": 30}))
    assert days_kept(desk) is None
    admin.post(url, {"days": 30, "confirmed": 30})
    assert last_change()["changes"] == [{"place": "days kept", "before": None, "after": 30}]
    admin.post(url, {"days": ""})
    assert days_kept(desk) is None


@pytest.mark.parametrize("days", ["0", "-1", "1.5", "9" * 30, "\x00"])
def test_a_bad_limit_is_refused(desk, admin, days):
    assert admin.post(reverse("retention", args=["desk"]), {"days": days}).context["retention_form"].errors
    assert days_kept(desk) is None
