import pytest

from rules_app.assistants.scans import job
from rules_app.assistants.scans.services import cancel_scan
from rules_app.models import Job, Provider, Request
from tests.assistants.scans.end_to_end.steps import during_the_call, guarded, report, start, with_chats
from tests.language.model_server import ModelServer, error


@pytest.mark.parametrize("when", ["queued", "granted", "held"])
def test_a_cancelled_scan_sends_nothing_and_leaves_no_open_request(gate, model, when):
    if when == "held":
        guarded(approval=True)
    scan = start(gate)
    if when != "queued":
        job.scan_some(str(scan.pk))
    assert gate.ok(f"scans/{scan.pk}/cancel", {})["status"] == "cancelled"
    assert (report(gate, scan)["status"], with_chats(model)) == ("cancelled", 0)
    assert not Request.objects.exclude(status__in=["failed", "declined"]).exists()
    assert not Job.objects.filter(kind="scan").exists()


def test_an_answer_that_comes_after_a_cancel_is_dropped_but_its_cost_is_kept(gate, model, monkeypatch):
    scan = start(gate)
    during_the_call(monkeypatch, lambda: cancel_scan(scan=scan, actor="ada"))
    told = report(gate, scan)
    assert (told["status"], told["findings"], told["sent"]["input_tokens"]) == ("cancelled", [], 100)


def test_a_worker_that_dies_during_the_call_sends_nothing_twice(gate, model, monkeypatch):
    during_the_call(monkeypatch, lambda: 1 / 0)
    scan = start(gate)
    told = report(gate, scan)
    assert (told["status"], len(model.requests), Request.objects.get().status) == ("stopped", 1, "unknown")
    assert "may have been sent" in told["note"]


def test_a_failing_provider_is_named_and_no_other_gets_the_text(gate, model):
    with ModelServer(error(401)) as first:
        Provider.objects.create(name="first", base_url=first.url, model="m", position=0)
        told = report(gate, start(gate))
    assert told["note"] == "The model gave no findings: first: answered with status 401."
    assert (told["sent"]["provider"], model.requests) == ("first", [])


def test_scoring_stops_part_way_when_it_is_cancelled(gate, model, monkeypatch):
    scan, score_item = start(gate), job.score_item

    def cancelling(rulebook, number, *others):
        if number == 7:
            cancel_scan(scan=scan, actor="ada")
        return score_item(rulebook, number, *others)

    monkeypatch.setattr(job, "PROGRESS_EVERY", 5)
    monkeypatch.setattr(job, "score_item", cancelling)
    told = report(gate, scan)
    assert (told["status"], told["scored"], told["items"], model.requests) == ("cancelled", 5, [], [])
