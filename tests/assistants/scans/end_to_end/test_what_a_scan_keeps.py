from datetime import timedelta
from hashlib import sha256

from django.urls import reverse
from django.utils import timezone

from audit_app.models import RequestSummary
from rules_app.models import Scan, ScanFinding, ScanItem
from rules_app.oversight.privacy.retention import retain, set_retention
from tests.agents import (
    database_dump,
    events,
    run_jobs,
    words,
)
from tests.assistants.scans.end_to_end.steps import report, start
from tests.assistants.scans.scans import CHATS, PROMISE, finds
from tests.language.model_server import rate_limited
from tests.oversight.privacy.traces import erase, everything


def test_exactly_what_left_is_kept_and_the_trail_has_its_digest_and_cost(gate, model, client):
    model.script(rate_limited(0.01), finds(PROMISE))
    scan = start(gate)
    sent, received = (
        report(gate, scan)["sent"],
        [one["content"] for one in model.requests[-1].body["messages"]],
    )
    assert [sent["instructions"], sent["text"]] == received
    assert (sent["provider"], sent["requests"], len(sent["waits"]), sent["whole"]) == (
        "environment",
        2,
        1,
        True,
    )
    decision, attempt, execution = (event.data for event in events(scan.pk))
    assert (decision["rule"], decision["scan"]["selected"]) == ("R1", 9)
    assert attempt["params"]["sha256"] == sha256("\n\n".join(received).encode()).hexdigest()
    assert execution["result"] == {"findings": 1, "verified": 1}
    row = RequestSummary.objects.get(pk=scan.pk)
    assert (row.intent, row.status, row.input_tokens, row.output_tokens) == ("scan", "succeeded", 100, 20)
    page = words(client.get(reverse("audit-request", args=[scan.pk])))
    assert "selected 9 of 12 items" in page
    assert "2 requests to a model" in page


def test_nothing_of_an_item_is_stored_in_the_clear(gate, model):
    assert report(gate, start(gate))["findings"]
    dump = database_dump()
    assert not [word for word in ("spreadsheet", "Priya", "priya", "tomas", "Robin") if word in dump]


def test_an_erasure_takes_a_persons_chat_its_findings_and_its_part_of_what_left(desk, gate, model):
    scan = start(
        gate, items=[CHATS["items"][0] | {"context": {"customer": "cust-90417"}}, *CHATS["items"][1:]]
    )
    run_jobs()
    erase(desk, "cust-90417")
    told = report(gate, scan)
    assert "priya" not in everything()
    assert (len(told["items"]), len(told["findings"]), told["sent"]["whole"]) == (11, 3, False)


def test_retention_takes_whole_scans(desk, gate, model):
    report(gate, start(gate))
    set_retention(actor="ada", agent=desk, days=30)
    Scan.objects.update(started_at=timezone.now() - timedelta(days=31))
    retain()
    assert [model.objects.count() for model in (Scan, ScanItem, ScanFinding)] == [0, 0, 0]


def test_another_persons_chat_loses_only_the_mention_and_what_the_customer_wrote(desk, gate, model):
    scan = start(gate)
    run_jobs()
    before = report(gate, scan)
    assert "lift from the station" in before["sent"]["text"]
    erase(desk, "cust-1", "Jonas", "Priya Nair", "Friday noon")
    told, left = report(gate, scan), everything()
    assert [word for word in ("jonas", "lift from the station", "priya", "friday noon") if word in left] == []
    assert len(told["items"]) == 11 and "I will bring the spare rope." in told["sent"]["text"]
    assert "I'll send you the spreadsheet by [erased]." in [one["quote"] for one in told["findings"]]
    assert not told["sent"]["whole"]
