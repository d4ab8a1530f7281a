from collections import Counter

import pytest

from audit_app.models import RequestSummary
from rules_app.models import Lock, Request
from rules_app.worker.sweep import sweep
from tests.agents import at_once, events, publish, refund_desk, run_out_of_time


def test_a_yes_is_granted_once_and_everyone_else_sees_it_running(gate):
    held = gate.refund()
    granted = gate.confirm(held)
    assert (granted["status"], granted["decision"]) == ("granted", held["decision"])
    assert {gate.confirm(held)["status"], gate.claim(held)["status"], gate.get(held)["status"]} == {"running"}
    assert gate.confirm(held, "no")["status"] == "running"
    gate.report(held)
    assert gate.confirm(held)["status"] == "succeeded"
    assert [event.kind for event in events(held["request_id"])] == [
        "decision",
        "confirmation",
        "release",
        "execution",
    ]


@pytest.mark.django_db(transaction=True)
def test_sixteen_simultaneous_confirmations_give_one_grant(gate):
    held = gate.refund()
    assert Counter(at_once(16, lambda _: gate.confirm(held)["status"])) == {"granted": 1, "running": 15}
    assert [event.data["status"] for event in events(held["request_id"])].count("granted") == 1


@pytest.mark.django_db(transaction=True)
def test_a_yes_and_a_no_at_once_never_both_win(gate):
    held = gate.refund()
    statuses = set(at_once(8, lambda n: gate.confirm(held, "yes" if n % 2 else "no")["status"]))
    assert statuses in ({"declined"}, {"granted", "running"})


def test_a_declined_hold_cannot_be_confirmed(gate):
    held = gate.refund()
    assert gate.confirm(held, "no")["status"] == "declined"
    assert (gate.confirm(held)["status"], gate.claim(held)["status"]) == ("declined", "declined")


def test_a_hold_cannot_be_claimed_without_its_confirmation(gate):
    assert gate.claim(gate.refund())["status"] == "awaiting_confirmation"


def test_an_expired_hold_is_never_granted(gate):
    held = gate.refund()
    run_out_of_time(held["request_id"])
    assert gate.confirm(held)["status"] == "expired"


def test_the_sweep_expires_what_nobody_asks_about(gate):
    due, waiting = gate.refund(), gate.refund()
    run_out_of_time(due["request_id"])
    sweep()
    assert RequestSummary.objects.get(pk=due["request_id"]).status == "expired"
    assert RequestSummary.objects.get(pk=waiting["request_id"]).status == "awaiting_confirmation"


def test_a_hold_belongs_to_its_conversation(gate):
    route = f"requests/{gate.refund()['request_id']}/confirm"
    assert (
        gate.send(route, {"answer": "yes", "conversation_id": "other"}).json()["code"] == "other_conversation"
    )
    assert gate.ok(route, {"answer": "yes", "conversation_id": "chat"})["status"] == "granted"


def test_a_large_refund_waits_for_approval_after_the_yes(gate):
    held = gate.refund("A1002")
    assert held["status"] == "awaiting_confirmation"
    assert [gate.confirm(held)["status"], gate.confirm(held)["status"], gate.claim(held)["status"]] == [
        "awaiting_approval"
    ] * 3
    assert gate.confirm(held, "no")["status"] == "declined"


def test_a_request_that_needs_only_approval_cannot_be_confirmed_past_it(gate):
    document = refund_desk()
    document["actions"]["ACT_REFUND"]["level"] = "reversible"
    publish(document)
    held = gate.refund("A1002")
    assert held["status"] == "awaiting_approval"
    assert gate.send(f"requests/{held['request_id']}/confirm", {"answer": "yes"}).status_code == 409


@pytest.mark.parametrize(
    ("change", "objection"),
    [
        ({"total": 25}, "its parameters have changed"),
        ({"refunded": True}, "a precheck failed"),
        ({"status": "shipped"}, "the table now decides otherwise"),
        ({"customer_id": "c2"}, "the table now decides otherwise"),
    ],
)
def test_a_hold_goes_stale_when_state_changes(gate, shop, change, objection):
    held = gate.refund()
    shop.data["orders"]["A1001"] |= change
    assert gate.confirm(held)["status"] == "stale"
    assert events(held["request_id"])[-1].data["objection"] == objection
    assert not Lock.objects.exists()


def test_a_changed_value_that_was_only_shown_makes_it_stale(gate, shop):
    document = refund_desk()
    document["actions"]["ACT_REFUND"]["params"] = ["order_id"]
    publish(document)
    held = gate.refund()
    shop.data["orders"]["A1001"]["total"] = 21
    assert gate.confirm(held)["status"] == "stale"


@pytest.mark.parametrize(
    ("path", "value", "status"),
    [
        (("rules", 4, "approval"), True, "stale"),
        (("rules", 4, "params"), {"express": True}, "stale"),
        (("rules", 4, "action"), "ACT_REFUSE", "stale"),
        (("actions", "ACT_REFUND", "tool"), "wire_money", "stale"),
        (("actions", "ACT_REFUND", "exclusive"), ["customer_id"], "stale"),
        (("intents", "refund", "description"), "Reworded.", "granted"),
        (("rules", 4, "id"), "R50", "granted"),
    ],
)
def test_the_live_version_decides_again_before_a_grant(gate, path, value, status):
    held, document = gate.refund(), refund_desk()
    document[path[0]][path[1]][path[2]] = value
    publish(document)
    assert gate.confirm(held)["status"] == status
    assert events(held["request_id"])[-1].data["version"] == 2


def test_a_version_that_no_longer_knows_the_intent_makes_it_stale(gate):
    held = gate.refund()
    publish({"intents": {"other": {}}, "rules": []})
    assert gate.confirm(held)["status"] == "stale"


def test_with_the_shop_down_nothing_is_granted(gate, shop_server):
    held = gate.refund()
    shop_server.stop()
    assert gate.confirm(held)["status"] == "stale"
    for answer in (gate.refund(), gate.decide("track", {"order_id": "A1001"})):
        assert (answer["status"], answer["decision"]["reason"]) == ("replied", "state_unavailable")
    assert not Request.objects.filter(granted_at__isnull=False).exists()


def test_a_crash_during_the_recheck_grants_nothing_and_frees_the_order(gate, monkeypatch):
    held = gate.refund()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("rules_app.gate.holds.rule_on", lambda *a, **k: 1 / 0)
        gate.confirm(held)
    assert gate.confirm(held)["status"] == "running"
    run_out_of_time(held["request_id"])
    assert gate.confirm(gate.refund())["status"] == "granted"
    assert gate.get(held)["status"] == "expired"
