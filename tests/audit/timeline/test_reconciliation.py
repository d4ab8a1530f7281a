import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from audit_app.incidents.services import add_requests, open_incident, set_closed
from audit_app.models import RequestSummary
from audit_app.recording.erasure import erase_events
from rules_app.gate.reports import settle
from tests.agents import Gate, events, publish, refund_desk, run_out_of_time, words


def standing(client, answer, **filters):
    """Every list that the request is in, with what does not join."""
    return {
        name: [one.kind for one in mismatches]
        for name in ("open", "in_flight", "settled")
        for _, timeline, mismatches in client.get(
            "/audit/reconciliation/", filters | {"standing": name}
        ).context["lines"]
        if str(timeline.summary.pk) == answer["request_id"]
    }


def expire(gate, answer):
    run_out_of_time(answer["request_id"])
    gate.get(answer)


def report_in_vain(gate, answer, status="succeeded"):
    assert gate.send(f"requests/{answer['request_id']}/executions", {"status": status}).status_code == 409


def close_in_an_incident(answer):
    incident = open_incident(actor="ada", agent="desk", title="Looked into")
    add_requests(
        actor="ada", incident=incident, requests=RequestSummary.objects.filter(pk=answer["request_id"])
    )
    set_closed(actor="ada", incident=incident, closed=True)


def test_what_joins_is_in_no_list(gate, viewer):
    unanswered, unapproved = gate.refund(), gate.confirm(gate.refund("A1002"))
    expire(gate, unanswered)
    expire(gate, unapproved)
    done, waiting = gate.report(gate.confirm(gate.refund())), gate.refund("A1006")
    for answer in (unanswered, unapproved, done, waiting, gate.refund("A1004"), gate.refund(dry_run=True)):
        assert standing(viewer, answer) == {}


def test_a_grant_is_in_flight_then_overdue_then_unknown_then_settled(gate, viewer):
    granted = gate.confirm(gate.refund())
    assert standing(viewer, granted) == {"in_flight": ["no_report"]}
    assert standing(viewer, granted, minutes=0) == {"open": ["no_report"]}
    assert "ago overdue" in words(viewer.get("/audit/reconciliation/?minutes=0"))
    expire(gate, granted)
    close_in_an_incident(granted)
    assert standing(viewer, granted) == {"open": ["no_report"]}
    settle(request_id=granted["request_id"], actor="pat", succeeded=True, note="In the ledger")
    assert standing(viewer, granted) == {"settled": ["no_report"]}
    assert "pat settled it as succeeded" in words(viewer.get("/audit/reconciliation/?standing=settled"))


def test_an_unreported_read_needs_no_look(gate, viewer):
    read = gate.decide("track", {"order_id": "A1001"})
    expire(gate, read)
    assert standing(viewer, read) == {"settled": ["no_report"]}


def test_a_confirmed_request_that_never_ran_is_listed_until_its_incident_is_closed(gate, viewer):
    first, second = gate.refund(), gate.refund(conversation="other")
    gate.confirm(first)
    assert gate.confirm(second)["status"] == "ready"
    assert standing(viewer, second) == {"in_flight": ["no_execution"]}
    expire(gate, second)
    assert standing(viewer, second) == {"open": ["no_execution"]}
    close_in_an_incident(second)
    assert standing(viewer, second) == {"settled": ["no_execution"]}


def test_a_report_with_no_grant_is_listed_and_a_new_one_outlasts_a_closed_incident(gate, viewer):
    refused = gate.refund("A1004")
    report_in_vain(gate, refused)
    assert standing(viewer, refused) == {"open": ["no_grant"]}
    close_in_an_incident(refused)
    assert standing(viewer, refused) == {"settled": ["no_grant"]}
    report_in_vain(gate, refused)
    assert standing(viewer, refused) == {"open": ["no_grant"]}


def test_reports_that_contradict_are_listed_even_once_erased(gate, viewer):
    done = gate.report(gate.confirm(gate.refund()))
    report_in_vain(gate, done, "failed")
    assert standing(viewer, done) == {"open": ["contradiction"]}
    erase_events(
        event_ids=[one.pk for one in events(done["request_id"])], actor="a", summary="s", agent="desk"
    )
    assert standing(viewer, done) == {"open": ["refused_report"]}


def test_the_list_and_its_export_keep_to_the_period_and_the_users_agents(gate, viewer):
    other = Gate(publish(refund_desk(), "other"))
    theirs, ours = other.refund("A1004"), gate.refund("A1004", customer="=1+1")
    report_in_vain(other, theirs)
    report_in_vain(gate, ours)
    soon = (timezone.localtime() + timedelta(minutes=2)).strftime("%Y-%m-%dT%H:%M")
    assert standing(viewer, ours, agent="desk", until=soon) == {"open": ["no_grant"]}
    assert standing(viewer, ours, since=soon) == standing(viewer, theirs) == {}
    text = viewer.get("/audit/reconciliation.csv").getvalue().decode("utf-8-sig")
    (line,) = csv.DictReader(io.StringIO(text))
    assert (line["request_id"], line["customer"], line["mismatch"]) == (
        ours["request_id"],
        "'=1+1",
        "no_grant",
    )


@pytest.mark.parametrize(
    "filters",
    [{"agent": "other"}, {"since": "\0"}, {"until": "0001-01-01"}, {"minutes": "9" * 30}, {"standing": "x"}],
)
def test_a_filter_that_cannot_be_read_never_looks_like_a_clean_record(viewer, filters):
    assert "are not valid" in words(viewer.get("/audit/reconciliation/", filters))
    assert viewer.get("/audit/reconciliation.csv", filters).status_code == 400


def test_the_number_of_queries_does_not_grow_with_the_rows(gate, viewer, django_assert_max_num_queries):
    for _ in range(8):
        report_in_vain(gate, gate.decide("chitchat"))
    with django_assert_max_num_queries(14):  # On PostgreSQL, three of them are for the time limit.
        assert len(viewer.get("/audit/reconciliation/").context["lines"]) == 8
