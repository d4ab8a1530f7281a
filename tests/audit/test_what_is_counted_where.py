"""Requests whose status alone would put them under the wrong heading."""

from decimal import Decimal
from importlib import import_module
from uuid import UUID

import pytest
from django.apps import apps
from django.db.models import F

from audit_app.incidents.services import add_requests, open_incident
from audit_app.models import RequestSummary
from audit_app.search.flags import Flag
from audit_app.search.tallies import Recount
from rules_app.authoring.rollout.pauses import pause
from rules_app.models import Agent
from rules_app.oversight.privacy.removal import remove_requests
from tests.agents import Gate, publish, refund_desk, run_out_of_time, words
from tests.audit.lists import exported, ids_of, listed
from tests.audit.sealing.trails import findings
from tests.audit.test_dashboard import assert_figures_equal_their_lists, dashboard

upgrade = import_module("audit_app.migrations.0004_requests_to_index_again")


def report_anyway(gate, answer, status="succeeded"):
    assert gate.send(f"requests/{answer['request_id']}/executions", {"status": status}).status_code == 409


def expired(gate):
    run_out_of_time((held := gate.refund())["request_id"])
    return gate.get(held)


def paused(gate):
    pause(agent=Agent.objects.get(), actor="ada")
    return gate.refund()


WITH_NO_GRANT = {
    "paused": paused,
    "waiting": lambda gate: gate.refund(),
    "declined": lambda gate: gate.confirm(gate.refund(), "no"),
    "expired": expired,
    "failed": lambda gate: gate.report(gate.confirm(gate.refund()), "failed"),
    "dry run": lambda gate: gate.refund(dry_run=True),
}


@pytest.mark.parametrize("way", WITH_NO_GRANT)
def test_a_refund_reported_as_done_with_no_grant_is_summed_as_unknown(gate, viewer, shop, way):
    report_anyway(gate, answer := WITH_NO_GRANT[way](gate))
    (line,) = exported(viewer, "/audit/totals.jsonl")
    assert line["unknown"] == Decimal(str(shop.data["orders"]["A1001"]["total"]))
    assert (line["unknown_requests"], line["never_ran"], line["never_ran_requests"]) == (1, 0, 0)
    assert listed(viewer, flag="reported_done") == ids_of(answer)
    assert "reported as done" in words(viewer.get("/audit/", {"q": "A1001"}))


def test_a_refused_report_of_failure_and_a_real_success_stay_where_they_were(gate, viewer):
    report_anyway(gate, gate.confirm(gate.refund(), "no"), "failed")
    report_anyway(gate, early := gate.refund())
    gate.report(gate.confirm(early))
    (line,) = exported(viewer, "/audit/totals.jsonl")
    assert [line[f"{fate}_requests"] for fate in ("succeeded", "unknown", "never_ran")] == [1, 0, 1]


def test_an_incident_says_that_a_refused_call_which_was_run_anyway_has_no_amount(gate, viewer):
    report_anyway(gate, gate.refund("A1003"))
    incident = open_incident(actor="ada", agent="desk", title="Ran anyway")
    add_requests(actor="ada", incident=incident, requests=RequestSummary.objects.all())
    page = viewer.get(f"/audit/incidents/{incident.pk}/")
    assert page.context["totals"].shares["unknown"].requests == 1
    assert "leave out the unrecorded amounts of 1 request" in words(page)
    assert "Done with no open grant" in words(dashboard(viewer))


@pytest.mark.parametrize("counted_first", [False, True])
def test_an_erased_fallback_is_not_taken_for_one_with_no_intent(gate, desk, viewer, counted_first):
    gone, _ = gate.decide("chitchat", conversation="gone"), gate.decide("chitchat")
    gate.refund(conversation="other")
    if counted_first:
        dashboard(viewer)
    remove_requests(agent=desk, ids=[UUID(gone["request_id"])], actor="ada", summary="Erased")
    figures = dashboard(viewer).context["board"].fallback_intents()
    assert [(one.label, one.requests, one.among) for one in figures] == [
        ("Small talk", 1, 2),
        ("Erased", 1, 2),
    ]
    assert listed(viewer, flag="no_intent") == [] and findings() == []
    assert_figures_equal_their_lists(viewer)


def test_a_hold_that_a_pause_stopped_counts_as_paused(gate, desk, viewer, shop):
    changed, held = gate.refund("A1006", conversation="changed"), gate.refund()
    shop.data["orders"]["A1006"]["total"] += 1
    assert gate.confirm(changed)["status"] == "stale"
    pause(agent=desk, actor="ada")
    assert gate.confirm(held)["status"] == "stale"
    new = gate.refund(conversation="new")
    assert dashboard(viewer).context["board"].paused().requests == 2
    assert listed(viewer, reason="paused") == ids_of(held, new)
    assert "stale, paused" in words(viewer.get("/audit/"))
    assert_figures_equal_their_lists(viewer)


def test_an_index_from_before_these_were_told_apart_comes_out_right(gate, desk, viewer):
    report_anyway(gate, gate.confirm(gate.refund(), "no"))
    gone, held = gate.decide("chitchat", conversation="gone"), gate.refund()
    pause(agent=desk, actor="ada")
    gate.confirm(held)
    remove_requests(agent=desk, ids=[UUID(gone["request_id"])], actor="ada", summary="Erased")
    recount = Recount()
    for row in RequestSummary.objects.all():
        row.flags, row.stale = row.flags & ~(Flag.REPORTED_DONE | Flag.PAUSED_HOLD).value, False
        row.counted = f"{row.status} {row.flags} 0 0"
        row.save(), recount.add(row)
    recount.save()

    upgrade.raise_flags(apps, None)
    assert findings() == []
    board = dashboard(viewer).context["board"]
    assert (board.paused().requests, board.reported_done().requests) == (1, 1)
    assert [one.label for one in board.fallback_intents()] == ["Erased"] and findings() == []


def test_a_request_that_was_never_taken_up_still_needs_a_look_once_it_is_erased(gate, desk, viewer):
    gate.confirm(gate.refund(conversation="first"))
    run_out_of_time((ready := gate.confirm(gate.refund()))["request_id"])
    assert gate.get(ready)["status"] == "expired"
    remove_requests(agent=desk, ids=[UUID(ready["request_id"])], actor="ada", summary="Erased")
    lines = exported(viewer, "/audit/reconciliation.jsonl")
    assert [(one["request_id"], one["mismatch"]) for one in lines] == [(ready["request_id"], "no_execution")]


def test_amounts_in_different_currencies_are_summed_apart(shop_server, viewer):
    document = refund_desk() | {"scenarios": []}
    document["fields"]["currency"] = {"type": "string", "from": "state", "expr": "order.currency"}
    document["actions"]["ACT_REFUND"]["params"].append("currency")
    gate, orders = Gate(publish(document)), shop_server.shop.data["orders"]
    for order, currency in (("A1001", "eur"), ("A1006", "JPY")):
        orders[order] |= {"currency": currency, "total": 20}
        gate.report(gate.confirm(gate.refund(order)))

    def sums():
        return {line["amount_name"]: line["succeeded"] for line in exported(viewer, "/audit/totals.jsonl")}

    assert sums() == {"total (EUR)": 20, "total (JPY)": 20}
    RequestSummary.objects.update(currency="")
    upgrade.fill_currencies(apps, None)
    assert (sums(), findings()) == ({"total (EUR)": 20, "total (JPY)": 20}, [])


@pytest.mark.parametrize("status", ["succeeded", "failed"])
def test_a_late_result_that_was_erased_before_the_upgrade_is_still_settled(gate, desk, viewer, status):
    run_out_of_time((late := gate.confirm(gate.refund()))["request_id"])
    assert gate.get(late)["status"] == "unknown" and gate.report(late, status)["status"] == status
    unanswered = expired(gate)
    ids = [UUID(one["request_id"]) for one in (late, unanswered)]
    remove_requests(agent=desk, ids=ids, actor="ada", summary="Erased")
    RequestSummary.objects.update(flags=F("flags").bitand(~Flag.GRANT_RAN_OUT.value), stale=True)

    upgrade.raise_flags(apps, None)
    settled = exported(viewer, "/audit/reconciliation.jsonl?standing=settled")
    assert [(one["request_id"], one["mismatch"]) for one in settled] == [(late["request_id"], "no_report")]
    assert findings() == []
