import json
import re

import pytest

from audit_app.models import Event
from audit_app.models.incidents import Incident
from audit_app.recording.events import Change, record_change
from tests.agents import Gate, events, last_change, person, publish, refund_desk, signed_in, words
from tests.authoring.replay.cases import with_limit
from tests.authoring.versions.steps import change as edit

GATHER = "/audit/incidents/gather/desk/"


@pytest.fixture
def ada(author):
    return signed_in(author)


@pytest.fixture
def refunds(gate):
    orders = (("A1001", "c1"), ("A1006", "c1"), ("A1004", "c2"))
    return [gate.report(gate.confirm(gate.refund(order, customer=who))) for order, who in orders]


@pytest.fixture
def incident(ada, refunds):
    ada.post(GATHER, {"add": "", "title": "Refunds to Nora", "query": "rule=R5"})
    return Incident.objects.get()


def url(incident, rest=""):
    return incident.get_absolute_url() + rest


def held(incident):
    return {str(pk) for pk in incident.requests.values_list("pk", flat=True)}


def save(client, incident, **fields):
    return client.post(url(incident, "findings/"), {"title": "Refunds to Nora", "revision": 0} | fields)


def test_a_list_is_counted_first_and_then_added_whole_but_only_for_its_agent(ada, author, gate, refunds):
    other = publish(refund_desk(), "other")
    author.memberships.create(agent=other, role="author")
    Gate(other).refund()
    gate.decide("chitchat")
    assert "3 requests of Refund desk will be added" in words(ada.post(GATHER, {"query": "rule=R5&page=2"}))
    assert not Incident.objects.exists()
    page = words(ada.post(GATHER, {"add": "", "title": "Too easy", "query": "rule=R5"}, follow=True))
    assert held(Incident.objects.get()) == {one["request_id"] for one in refunds}
    for text in ("3 requests of Refund desk from 2 customers", "Everyone Total 655.50", "c1 Total 520.50"):
        assert text in page


def test_one_request_is_added_once_and_can_be_taken_out(ada, gate, incident):
    one = gate.decide("chitchat")["request_id"]
    chosen = {"add": "", "incident": incident.pk, "request": one}
    assert "Added 1 request." in words(ada.post(GATHER, chosen, follow=True))
    assert "already had all of those" in words(ada.post(GATHER, chosen, follow=True))
    assert "Incidents Refunds to Nora open" in words(ada.get(f"/audit/requests/{one}/"))
    ada.post(url(incident, "remove/"), {"request": one})
    assert len(held(incident)) == 3
    assert last_change()["changes"] == [{"place": "requests", "before": [one], "after": None}]


def test_too_many_at_once_adds_none_and_opens_nothing(ada, refunds, monkeypatch):
    for module in ("services", "views"):
        monkeypatch.setattr(f"audit_app.incidents.{module}.MAX_AT_ONCE", 2)
    assert "More than 2 requests match" in words(ada.post(GATHER, {"add": "", "title": "Many", "query": ""}))
    assert not Incident.objects.exists()


@pytest.mark.parametrize(
    "bad",
    [
        {"query": "since=yesterday"},
        {"query": "rule=%00"},
        {"query": "rule=R1"},
        {"request": "\0"},
        {"request": "not an id"},
        {"incident": "9" * 30},
        {"title": "Typed\0"},
        {"title": "Typed" * 100},
    ],
    ids=range(8),
)
def test_bad_input_adds_nothing_and_keeps_what_was_typed(ada, refunds, bad):
    response = ada.post(GATHER, {"add": "", "title": "Typed"} | bad)
    assert 'value="Typed' in response.content.decode()
    assert not Incident.objects.exists()


def test_the_second_of_two_editors_is_refused_and_keeps_their_text(ada, reviewer, incident):
    rex = signed_in(reviewer)
    save(ada, incident, cause="rule", cause_words="The limit was raised")
    refused = save(rex, incident, cause="state", cause_words="The shop lied")
    for text in ("Someone changed this incident", "The rule. The limit was raised", "The shop lied"):
        assert text in words(refused)
    assert Incident.objects.get().cause == "rule"
    save(rex, incident, cause="state", revision=refused.context["findings"]["revision"].value())
    assert Incident.objects.get().cause == "state"


def test_only_a_version_that_was_live_or_a_canary_can_have_mended_it(ada, author, draft, incident):
    edit(draft, author, "R4", "when:total", "> 100")
    publish(refund_desk(), "other"), publish(refund_desk(), "other")
    assert "Version 2 has never been live" in words(save(ada, incident, mended_in=draft.number))
    change = Change("canary", None, {"number": 2, "digest": "ab" * 32})
    record_change(actor="rex", agent="desk", version=2, summary="Started a canary", changes=[change])
    save(ada, incident, mended_in=2)
    assert "rex: Started a canary" in words(ada.get(url(incident)))
    assert f"Version 2 with the digest {'ab' * 6} " in words(ada.get(url(incident)))
    assert f"Version 2 with the digest {'ab' * 32}" in words(ada.get(url(incident, "report/")))


def test_a_closed_incident_takes_only_notes_until_it_is_reopened(ada, gate, refunds, incident):
    ada.post(url(incident, "status/"), {"status": "closed"})
    assert "Reopen it" in words(save(ada, incident, cause="rule"))
    ada.post(url(incident, "remove/"), {"request": refunds[0]["request_id"]})
    late = {"add": "", "incident": incident.pk, "request": gate.decide("chitchat")["request_id"]}
    assert "no longer open" in words(ada.post(GATHER, late))
    ada.post(url(incident, "notes/"), {"text": "An afterthought"})
    assert (len(held(incident)), incident.notes.get().author) == (3, "ada")
    ada.post(url(incident, "status/"), {"status": "open"})
    assert save(ada, incident, cause="rule").status_code == 302


def test_each_change_is_recorded_without_its_text(ada, incident):
    publish(with_limit(100))
    save(ada, incident, title="Nora again", cause="rule", cause_words="Nora was paid twice", mended_in=2)
    ada.post(url(incident, "notes/"), {"text": "I rang Nora"})
    ada.post(url(incident, "status/"), {"status": "closed"})
    changes = list(Event.objects.filter(kind="change", content__contains="incident").order_by("pk"))
    assert [event.data["summary"].replace(f" {incident}", "") for event in changes] == [
        "Opened",
        "Added 3 requests to",
        "Changed the title and the cause and the version with the fix of",
        "Added a note to",
        "Closed",
    ]
    assert not Event.objects.filter(content__contains="Nora").exists()


def test_a_viewer_only_reads_and_an_outsider_learns_nothing(viewer, incident):
    outsider = signed_in(person("out", publish(refund_desk(), "other"), "administrator"))
    for address in (url(incident, rest) for rest in ("", "report/", "proof/", "requests.csv")):
        assert (viewer.get(address).status_code, outsider.get(address).status_code) == (200, 404)
    for address in (
        GATHER,
        *(url(incident, f"{rest}/") for rest in ("findings", "notes", "status", "remove")),
    ):
        assert (viewer.post(address).status_code, outsider.post(address).status_code) == (403, 404)
    assert "Nora" in words(viewer.get("/audit/incidents/"))
    assert "Nora" not in words(outsider.get("/audit/incidents/?agent=desk"))
    assert viewer.get(f"/audit/incidents/{'9' * 30}/").status_code == 404


def test_the_report_stands_alone_and_says_what_it_leaves_out(ada, refunds, incident, monkeypatch):
    monkeypatch.setattr("audit_app.incidents.views.MAX_TIMELINES", 2)
    publish(with_limit(100))
    save(ada, incident, cause="rule", cause_words="<script>alert(1)</script>", mended_in=2)
    ada.post(url(incident, "notes/"), {"text": "Finance has been told"})
    report = ada.get(url(incident, "report/"))
    assert not re.search(
        r"<(script|link|img|form|iframe)|href=|src=|hx-|url\(|@import|<details>", report.text
    )
    for text in (
        *("The rule. <script>", "operator: Published", "Finance has been told", "c2 Total 135.00"),
        *("Only the first 2 of 3 requests have their timelines", "The caller reported: succeeded"),
        *(one["request_id"] for one in refunds),
        *(event.digest for event in events(refunds[0]["request_id"])),
    ):
        assert text in words(report)


def test_the_export_and_the_proof_hold_exactly_its_requests(ada, gate, incident):
    gate.decide("chitchat")
    lines = [json.loads(line) for line in ada.get(url(incident, "requests.jsonl")).getvalue().splitlines()]
    assert {line["request_id"] for line in lines} == held(incident)
    proof = [json.loads(line) for line in ada.get(url(incident, "proof/")).getvalue().splitlines()]
    assert {line["event"]["request_id"] for line in proof if line["type"] == "event"} == held(incident)


@pytest.mark.parametrize("rest", ["", "report/"])
def test_the_number_of_queries_does_not_grow_with_the_requests(
    ada, gate, incident, rest, django_assert_max_num_queries, django_assert_num_queries
):
    with django_assert_max_num_queries(40) as few:
        ada.get(url(incident, rest))
    count = len(few)
    for number in range(5):
        gate.decide("chitchat", customer=f"n{number}")
    ada.post(GATHER, {"add": "", "incident": incident.pk, "query": ""})
    with django_assert_num_queries(count):
        assert "8 requests" in words(ada.get(url(incident, rest)))
