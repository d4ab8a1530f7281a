"""Whatever is deleted from the index, changed in it or added to it is found, and a rebuild mends it."""

from uuid import UUID, uuid4

import pytest
from django.db import connection

from audit_app.models import Event, RequestSummary
from audit_app.models.index import Tally, Term
from audit_app.sealing import index_counts
from audit_app.sealing.whole_index import rebuild_index
from audit_app.search.indexer import index_some
from audit_app.search.summaries import reindex
from console.cli import main
from rules_app.oversight.privacy.retention import set_retention
from tests.agents import events, last_change, person, run_jobs, signed_in, words
from tests.audit.lists import listed
from tests.audit.sealing.trails import erase, findings, said, sql, tamper
from tests.oversight.privacy import traces

ROW = "UPDATE audit_app_requestsummary SET {} WHERE request_id = '{{id}}'".format
TAMPERINGS = {
    "DELETE FROM audit_app_term WHERE request_id = '{id}'": "search terms were removed",
    "DELETE FROM audit_app_term WHERE key = (SELECT max(key) FROM audit_app_term)": "terms were removed",
    "UPDATE audit_app_term SET kind = 2 WHERE request_id = '{id}'": "search terms were removed",
    "INSERT INTO audit_app_term (key, kind, request_id) VALUES (7, 0, '{id}')": "are not in its events",
    ROW("flags = 0"): "the wrong flag",
    ROW("flags = flags + 256"): "the wrong flag",
    ROW("largest = 1"): "the wrong amount",
    ROW("effect = FALSE"): "the wrong effect",
    ROW("intent = 'track', level = '', trial = 4"): "the wrong intent, trial, level",
    ROW("milliseconds = 99999, input_tokens = 5"): "the wrong latency, token count",
    ROW("at = '2020-01-01 00:00:00', agent = 'else'"): "the wrong time, agent",
    ROW("counted = ''"): "the dashboard counts it wrongly",
    ROW("counted = 'nonsense', stale = TRUE"): "the dashboard counts it wrongly",
    ROW(
        "erased = TRUE, customer = '', conversation = '', intent = '', amounts = '', largest = NULL"
    ): "erasure mark",
    "DELETE FROM audit_app_tally": "The dashboard's counts for desk",
    "UPDATE audit_app_tally SET requests = 9 WHERE span = 3600 AND facet = 'rule'": "counts for desk",
    "UPDATE audit_app_tally SET total = total + 1 WHERE facet = 'latency'": "counts for desk",
    "UPDATE audit_app_tally SET start = start - 864000": "counts for desk",
    "UPDATE audit_app_tally SET start = -start": "with an impossible time",
    "UPDATE audit_app_tally SET agent = 'else' WHERE facet = 'status'": "counts for else",
}
if connection.vendor == "sqlite":
    TAMPERINGS |= {
        ROW("at = 'Tuesday', flags = 'x', largest = 'x'"): "the wrong time, amount, flag",
        ROW("stale = 'no', counted = ''"): "the dashboard counts it wrongly",
        "UPDATE audit_app_tally SET requests = 'many'": "counts for desk",
        "UPDATE audit_app_tally SET start = 'x' || start": "with an impossible time",
        "DELETE FROM audit_app_requestsummary WHERE request_id = '{id}'": "with no request",
    }


@pytest.fixture
def refund(gate):
    gate.refund("A1003", conversation="another")
    done = gate.report(gate.confirm(gate.refund()))
    index_some()
    return done["request_id"]


def index():
    rows = [row | {"revision": 0} for row in RequestSummary.objects.order_by("pk").values()]
    return rows, set(Term.objects.values_list()), set(Tally.objects.values_list())


@pytest.mark.parametrize("statement", TAMPERINGS)
def test_tampering_is_named_and_a_rebuild_gives_the_same_index_back(refund, statement):
    before = index()
    sql(statement.format(id=UUID(refund).hex))
    assert TAMPERINGS[statement] in said(findings())
    assert rebuild_index(actor="ada").fixed
    assert (findings(), index()) == ([], before)


def test_the_command_finds_a_hidden_refund_and_brings_it_back(refund, author, capsys):
    Term.objects.filter(request=refund).delete()
    assert listed(signed_in(author), q="A1001") == []
    assert main(["audit", "verify"]) == 1
    assert "run `interlock audit rebuild`" in capsys.readouterr().out
    assert (main(["audit", "rebuild"]), main(["audit", "verify"])) == (0, 0)
    assert listed(signed_in(author), q="A1001") == [refund]
    assert refund in last_change()["changes"][0]["before"][0]


def test_a_site_administrator_rebuilds_it_from_the_page(refund, author):
    root, form = signed_in(person("root", is_superuser=True)), {"rebuild": "yes"}
    RequestSummary.objects.filter(pk=refund).delete()
    assert signed_in(author).post("/audit/proof/verify/", form).status_code == 403
    assert "Rebuild the index" in words(root.post("/audit/proof/verify/", form, follow=True))
    run_jobs()
    assert "The record was intact" in words(root.get("/audit/proof/"))
    assert listed(root, q="A1001", status="succeeded") == [refund]


def test_a_request_that_was_made_up_is_removed_and_the_record_keeps_its_id(refund):
    row = RequestSummary.objects.get(pk=refund)
    row.pk, row.counted, row.stale = uuid4(), "", True
    row.save()
    index_some()
    assert "its decision is not in the record" in said(findings())
    assert rebuild_index(actor="ada").removed == [str(row.pk)]
    assert findings() == [] and Event.objects.filter(kind="change", content__contains=str(row.pk)).exists()


@pytest.mark.parametrize(
    "statement", ["DELETE FROM audit_app_event", "UPDATE audit_app_event SET content = '{}'"]
)
def test_a_rebuild_neither_trusts_nor_hides_a_tampered_event(refund, statement):
    before = index()
    tamper(f"{statement} WHERE id = {events(refund)[-1].pk}")
    assert rebuild_index(actor="ada").fixed == 0
    assert index() == before and f"of request {refund} was" in said(findings())


def test_what_was_erased_verifies_and_does_not_come_back_with_a_rebuild(refund, desk, gate, monkeypatch):
    traces.days_pass(monkeypatch, 3)
    partly = gate.refund("A1003", conversation="later")["request_id"]
    index_some()
    erase(*events(partly))
    reindex([partly])
    set_retention(actor="root", agent=desk, days=1)
    run_jobs(), index_some()
    before = index()
    assert RequestSummary.objects.filter(erased=True).count() == 2
    assert (findings(), rebuild_index(actor="ada").fixed, index()) == ([], 0, before)

    Term.objects.create(key=7, kind=0, request_id=refund)
    assert "are not in its events" in said(findings())
    RequestSummary.objects.filter(pk=refund).delete()
    rebuild_index(actor="ada")
    assert findings() == [] and RequestSummary.objects.get(pk=refund).erased


def test_requests_that_are_counted_during_the_check_raise_no_alarm(refund, gate, monkeypatch):
    recount_of = index_counts.recount_of

    def with_traffic(day):
        gate.decide("chitchat"), index_some()
        return recount_of(day)

    monkeypatch.setattr(index_counts, "recount_of", with_traffic)
    assert findings() == []


def test_the_index_follows_a_mention_that_is_taken_out_of_someone_elses_request(desk, gate, author):
    gate.decide("chitchat", customer="nora-77", conversation="hers")
    other = gate.decide("Nora Quist", conversation="Nora Quist")["request_id"]
    gate.refund("A1003", conversation="Nora Quist")
    index_some()
    assert other in listed(signed_in(author), q="Nora Quist")
    traces.erase(desk, "nora-77", "Nora Quist")
    assert "Quist" not in repr(before := index()) and listed(signed_in(author), q="Nora Quist") == []
    assert (findings(), rebuild_index(actor="ada").fixed, index()) == ([], 0, before)
    Term.objects.all().delete()
    assert "search terms were removed" in said(findings())
    rebuild_index(actor="ada")
    assert index() == before
