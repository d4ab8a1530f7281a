"""Lists and sums come from the index, so tampering with it must show too."""

from uuid import UUID

import pytest
from django.db import connection

from audit_app.incidents.services import add_requests, open_incident
from audit_app.models import RequestSummary
from audit_app.sealing import index_rows
from tests.agents import events, signed_in, words
from tests.audit.sealing.trails import findings, said, sql, tamper

EDITS = {
    "at = '2020-01-01 00:00:00'": "the wrong time",
    "agent = 'else'": "the wrong agent",
    "version = 7": "the wrong version",
    "customer = ''": "the wrong customer",
    "erased = TRUE": "the wrong conversation, customer, amount",
    "rule = 'R4', outcome = 'reply'": "the wrong rule, outcome",
    "status = 'awaiting_confirmation'": "the wrong status",
    """amounts = '{"total": "1"}'""": "the wrong amount",
    "amounts = 'one'": "cannot be read",
}


@pytest.fixture
def refund(gate):
    gate.refund("A1003", conversation="another")
    return gate.confirm(gate.refund())["request_id"]


def report_on(request_id, client):
    incident = open_incident(actor="ada", agent="desk", title="Paid twice")
    add_requests(actor="ada", incident=incident, requests=RequestSummary.objects.filter(pk=request_id))
    return words(client.get(f"/audit/incidents/{incident.pk}/report/"))


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_row_is_named_with_what_differs(refund, edit):
    assert findings() == []
    sql(f"UPDATE audit_app_requestsummary SET {edit} WHERE request_id = '{UUID(refund).hex}'")
    (finding,) = findings()
    assert finding.request_id == refund and EDITS[edit] in finding.text


def test_a_request_that_was_taken_off_the_lists_is_named(refund):
    RequestSummary.objects.filter(pk=refund).delete()
    assert f"Request {refund} is in the record, but was removed from the search index" in said(findings())


def test_a_request_that_moves_on_while_it_is_checked_raises_no_alarm(gate, monkeypatch):
    held, read_entries = gate.refund(), index_rows.read_entries
    monkeypatch.setattr(index_rows, "read_entries", lambda rows: gate.confirm(held) and read_entries(rows))
    assert findings() == []


def test_the_page_and_the_report_say_so_first(refund, author):
    client, alarm = signed_in(author), "The record has been tampered with"
    assert "3 events behind the requests listed here were verified" in report_on(refund, client)
    assert alarm not in words(client.get(f"/audit/requests/{refund}/seal/"))
    RequestSummary.objects.filter(pk=refund).update(customer="someone")
    assert alarm in words(client.get(f"/audit/requests/{refund}/seal/"))
    report = report_on(refund, client)
    assert report.index(alarm) < report.index("Customers and sums") and "found intact" not in report


@pytest.mark.parametrize(
    "edit",
    {
        "sqlite": ["at = 'Tuesday'", "at = '2026-13-45 99:00:00'", "content = CAST(x'ff00' AS TEXT)"],
        "postgresql": ["at = 'infinity'"],
    }[connection.vendor],
)
def test_a_request_can_be_read_and_reported_on_whatever_was_put_in_its_event(refund, author, edit):
    client, decision = signed_in(author), events(refund)[0]
    tamper(f"UPDATE audit_app_event SET {edit} WHERE id = {decision.pk}")
    assert "does not match what was recorded" in words(client.get(f"/audit/requests/{refund}/"))
    assert client.get(f"/audit/requests/{refund}/conversation/").status_code == 200
    assert f"Event {decision.pk} of request {refund} was" in report_on(refund, client)
