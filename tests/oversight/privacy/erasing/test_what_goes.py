from io import BytesIO

import pytest
from openpyxl import Workbook

from audit_app.incidents.services import add_note, add_requests, open_incident, set_closed
from audit_app.models import RequestSummary
from audit_app.recording.masks import token
from audit_app.sealing.batches import seal_events
from audit_app.search.terms import search
from rules_app.authoring.evaluations.job import start_evaluation
from rules_app.authoring.review.services import comment
from rules_app.models import Conversation, Upload
from rules_app.oversight.privacy import eraser, places
from rules_app.oversight.privacy.report import cautions_of
from tests.agents import (
    person,
    run_jobs,
    signed_in,
    words,
)
from tests.oversight.inbox.steps import approve
from tests.oversight.privacy.erasing.nora import EMAIL, NORA, contents, her_refund, refunded
from tests.oversight.privacy.traces import erase, everything, look, verifies


@pytest.mark.parametrize("batch", [2, 200])
def test_after_an_erasure_her_values_are_nowhere_and_the_seals_verify(
    desk, gate, draft, author, monkeypatch, batch
):
    for module in (eraser, places):
        monkeypatch.setattr(module, "BATCH", batch)
    gate.ok("turns", {"conversation_id": "hers", "message": "hello from Zanzibar"})
    gate.say("where is my order A7001", customer=NORA, conversation="hers", once="turn")
    refunded(gate)
    bystander = gate.refund(conversation="his", once="his")
    gate.report(gate.confirm(bystander))
    gate.decide("track", {"order_id": "A7001"}, customer="c2", conversation="nosy", once="nosy")
    gate.say("hello, I am a friend of NORA.QUIST@example.com", customer="c3", conversation="friend")
    gate.decide("chitchat", {"note": f"gift for {EMAIL}"}, customer="c4", conversation="gift")
    incident = open_incident(actor="ann", agent="desk", title=f"Refund to {NORA}")
    add_note(actor="ann", incident=incident, text="Rang Nora  Quist about it")
    comment(version=draft, user=author, text=f"as happened to {NORA}", rule="")
    start_evaluation(version=draft, actor="ada", provider="", labelled=[(f"I am {EMAIL}", "chitchat")])
    seal_events()
    hers = [NORA, EMAIL, token(EMAIL), "quist", "quince lane", "zanzibar"]
    his = contents(bystander), gate.get(bystander)
    assert all(value in everything() for value in hers)

    erasure = erase(desk, NORA, "Nora Quist")

    assert erasure.status == "done"
    assert [value for value in hers if value in everything()] == []
    assert verifies()
    assert (contents(bystander), gate.get(bystander)) == his
    assert gate.refund(conversation="his", once="his") == bystander
    assert incident.notes.get().text == "Rang [erased] about it"
    rows = RequestSummary.objects.all()
    assert [search(rows, value).count() for value in (NORA, EMAIL, "c2", "c1")] == [0, 0, 1, 1]
    assert Conversation.objects.count() == 4
    assert gate.say("hello", customer="c3", conversation="friend")["status"] == "replied"


def test_looking_warns_of_an_open_incident_that_would_lose_its_evidence(desk, gate):
    refunded(gate)
    going, closed = (open_incident(actor="ann", agent="desk", title="Refunds") for _ in range(2))
    for incident in (going, closed):
        add_requests(actor="ann", incident=incident, requests=RequestSummary.objects.all())
    set_closed(actor="ann", incident=closed, closed=True)
    (caution,) = cautions_of(look(desk, NORA))
    assert caution.startswith(f"Incident {going.pk} is open")


def test_erased_steps_keep_the_names_that_they_had(desk, gate, author):
    held = refunded(gate)
    erase(desk, NORA)
    page = words(signed_in(author).get(f"/audit/requests/{held['request_id']}/"))
    assert "Second check erased" in page and "Outcome erased" in page


def test_looking_shows_what_will_go_and_takes_nothing(desk, gate):
    held, nosy = refunded(gate), gate.decide("track", {"order_id": "A7001"}, customer="c2")
    before = contents(held), contents(nosy)
    found = look(desk, NORA)
    assert (contents(held), contents(nosy)) == before
    assert (found.report["requests"], found.report["examples"]) == (1, [nosy["request_id"]])
    done = erase(desk, NORA).report
    assert (done["requests"], done["mentions"]) == (1, found.report["mentions"])
    assert NORA not in everything()


def test_what_staff_wrote_to_approve_her_request_goes_with_it(desk, gate, shop):
    shop.data["orders"]["A7001"]["total"] = 900
    held = gate.confirm(her_refund(gate))
    approve(held, person("bob", desk, "approver"), "She lives in Zanzibar.")
    gate.report(gate.claim(held))
    run_jobs()
    assert "zanzibar" in everything()
    assert erase(desk, NORA).status == "done"
    assert [value for value in (NORA, EMAIL, "zanzibar") if value in everything()] == []


@pytest.mark.parametrize("stepped", [False, True])
def test_her_run_goes_and_a_retry_does_not_start_it_again(desk, gate, stepped):
    body = {
        "goal": "Ship it to Zanzibar",
        "context": {"customer_id": NORA},
        "drive": False,
        "conversation_id": "hers",
    }
    run = gate.ok("runs", body, once="start")
    if stepped:
        gate.decide("chitchat", customer=NORA, conversation="hers", run_id=run["run_id"])
    assert erase(desk, NORA).status == "done"
    assert [value for value in (NORA, "zanzibar") if value in everything()] == []
    assert gate.send("runs", body, once="start").status_code == 409


def test_an_uploaded_file_that_names_her_goes(desk, author):
    workbook = Workbook()
    workbook.active["A1"] = f"as for {NORA}"
    workbook.save(file := BytesIO())
    for name, content in {"a.xlsx": file.getvalue(), "b.yaml": NORA.encode(), "c.yaml": b"rules: []"}.items():
        Upload.objects.create(agent=desk, user=author, name=name, content=content)
    erase(desk, NORA)
    assert [upload.name for upload in Upload.objects.all()] == ["c.yaml"]
