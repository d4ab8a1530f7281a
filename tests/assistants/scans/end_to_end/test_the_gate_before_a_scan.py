import pytest
from django.urls import reverse

from rules_app.assistants.scans import job
from rules_app.models import Pause
from rules_app.oversight.inbox.verdicts import give_verdict
from tests.agents import (
    person,
    publish,
    words,
)
from tests.assistants.scans.end_to_end.steps import guarded, report, start, with_chats
from tests.assistants.scans.scans import CHATS, document


@pytest.mark.parametrize("when", ["before", "after the grant", "with no effect declared"])
def test_a_paused_agent_sends_nothing(desk, gate, model, when):
    if when == "with no effect declared":
        publish(document() | {"levels": {"discloses": {"effect": False}}})
    scan = start(gate)
    if when == "after the grant":
        job.scan_some(str(scan.pk))
    Pause.objects.create(agent=desk)
    told = report(gate, scan)
    assert (told["status"], told["note"]) == ("stopped", "The agent is paused, so nothing was sent.")
    assert (model.requests, told["sent"]) == ([], None)


def test_a_rule_can_refuse_a_scan_by_its_size(gate, model):
    guarded(action="ACT_REFUSE", params={"content": "Too many chats."})
    assert report(gate, start(gate))["note"].endswith("nothing was sent. It says: Too many chats.")
    assert model.requests == []
    assert report(gate, start(gate, items=CHATS["items"][:2]))["status"] == "done"


@pytest.mark.parametrize("by", ["page", "api"])
def test_a_scan_held_for_confirmation_sends_once_it_is_confirmed(gate, model, client, by):
    guarded(confirm=True)
    scan = start(gate)
    assert (report(gate, scan)["status"], model.requests) == ("waiting", [])
    page = words(client.get(scan.get_absolute_url()))
    assert "Send to environment" in page
    assert "Finance wants the quarter's figures" in page
    if by == "page":
        client.post(reverse("steer-scan", args=["desk", scan.pk]), {"confirm": ""})
    else:
        gate.confirm({"request_id": scan.pk})
    assert (report(gate, scan)["status"], len(model.requests)) == ("done", 1)


@pytest.mark.parametrize(("answer", "status", "requests"), [("approve", "done", 1), ("reject", "stopped", 0)])
def test_a_scan_held_for_approval_follows_the_verdict(gate, model, answer, status, requests):
    approver, scan = person("pat", guarded(approval=True), "approver"), start(gate)
    assert (report(gate, scan)["status"], with_chats(model)) == ("waiting", 0)
    give_verdict(request_id=scan.pk, user=approver, answer=answer, explanation="I looked at the list.")
    assert (report(gate, scan)["status"], with_chats(model)) == (status, requests)
