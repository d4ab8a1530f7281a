from datetime import timedelta
from hashlib import sha256

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from audit_app.models import RequestSummary
from rules_app.approvals.verdicts import give_verdict
from rules_app.authoring.entries import save_entry
from rules_app.authoring.rules import set_cell
from rules_app.models import Comparison, Job, Pause, Provider, Request, Scan, ScanFinding, ScanItem
from rules_app.privacy.retention import retain, set_retention
from rules_app.releases.shadows import review_day, start_shadow
from rules_app.releases.trials import shadow_standing
from rules_app.workflows import job, sending
from rules_app.workflows.services import cancel_scan
from tests.agents import (
    Gate,
    database_dump,
    document_of,
    events,
    last_change,
    person,
    publish,
    refund_desk,
    run_jobs,
    signed_in,
    words,
)
from tests.language.model_server import ModelServer, error, rate_limited
from tests.privacy.traces import erase, everything
from tests.workflows.scans import CHATS, INVENTED, NOT_MINE, PROMISE, QUESTION, document, finds

EXPORT = "03/04/2026, 09:00 - Robin: Hello\n03/04/2026, 09:01 - Bo: Are you coming tonight?\n"


@pytest.fixture
def model(model):
    model.script(finds(PROMISE, QUESTION, INVENTED, NOT_MINE))
    return model


@pytest.fixture
def client(author):
    return signed_in(author)


def start(gate, **changes):
    return Scan.objects.get(pk=gate.ok("scans", CHATS | changes)["scan_id"])


def report(gate, scan):
    run_jobs()
    return gate.ok(f"scans/{scan.pk}")


def with_chats(model):
    """The requests that held a chat. Of a scan that waits for approval, the adviser asks the model too."""
    return sum("spreadsheet" in request.text for request in model.requests)


def guarded(**demands):
    """The example, where more than five chats need more than a rule's word."""
    book = document()
    book["fields"]["scan_items"] = {"type": "integer", "from": "context"}
    book["rules"].insert(
        0, {"id": "R0", "when": {"scan_items": {"gt": 5}}, "action": "ACT_EXTRACT"} | demands
    )
    return publish(book | {"scenarios": []})


def test_a_scan_verifies_true_quotes_and_catches_the_others(gate, model):
    told = report(gate, start(gate))
    assert [(one["item"], one["verified"], one["doubt"]) for one in told["findings"]] == [
        ("tomas", True, ""),
        ("priya", True, ""),
        ("tomas", False, "The quote is not in this item."),
        ("climbing", False, "Someone else wrote this, and it must be mine."),
    ]
    books = next(item for item in told["items"] if item["id"] == "books")
    assert [(row["id"], row["points"]) for row in books["rows"]] == [("S2", 8), ("S4", 14), ("S7", -12)]
    assert (books["verdict"], told["status"], len(told["labels"]["dropped"])) == (
        "below_threshold",
        "done",
        2,
    )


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


def test_with_no_model_it_scores_selects_and_says_why_there_are_no_findings(gate, client):
    scan = start(gate)
    told = report(gate, scan)
    assert (told["status"], told["sent"], told["labels"]["found"]) == ("done", None, None)
    assert events(scan.pk)[0].data["status"] == "dry_run"
    page = words(client.get(scan.get_absolute_url()))
    assert "No model is set up, so nothing was sent" in page
    assert "9 of 12 items" in page
    assert "dropped 2 of 9 labelled findings before the model saw them" in page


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


def during_the_call(monkeypatch, happening):
    extract = sending.extract

    def then(*arguments):
        result = extract(*arguments)
        happening()
        return result

    monkeypatch.setattr(sending, "extract", then)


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
    assert "may have left" in told["note"]


def test_a_failing_provider_is_named_and_no_other_gets_the_text(gate, model):
    with ModelServer(error(401)) as first:
        Provider.objects.create(name="first", base_url=first.url, model="m", position=0)
        told = report(gate, start(gate))
    assert told["note"] == "The model gave no findings: first: answered with status 401."
    assert (told["sent"]["provider"], model.requests) == ("first", [])


def test_the_page_warns_that_a_quote_is_no_judgement_and_takes_marks(gate, model, client):
    scan = start(gate)
    first = report(gate, scan)["findings"][0]["id"]
    page = client.post(
        reverse("mark-finding", args=["desk", scan.pk]), {"finding_id": first, "right": "false"}, follow=True
    )
    assert "A true quote does not make a judgement right" in words(page)
    assert "2 verified, 2 to be checked" in words(page)
    assert last_change()["summary"] == f"Marked finding {first} of {scan} wrong"
    assert report(gate, scan)["findings"][0]["right"] is False


def test_an_upload_with_unclear_dates_is_asked_about_and_then_scanned(client):
    def upload(**more):
        files = [
            SimpleUploadedFile(f"WhatsApp Chat with {name}.txt", EXPORT.encode()) for name in ("Bo", "<b>")
        ]
        return client.post(
            reverse("scans", args=["desk"]), {"chats": files, "me": "Robin"} | more, follow=True
        )

    assert "may be 3 April 2026 or 4 March 2026" in words(upload())
    assert not Scan.objects.exists()
    assert "Scored 0 of 2 items" in words(upload(date_order="day_first", now="2026-04-03T12:00"))
    run_jobs()
    page = client.get(Scan.objects.get().get_absolute_url())
    assert "1. Bo 28" in words(page)
    assert b"&lt;b&gt;" in page.content
    assert events(Scan.objects.get().pk)[0].data["submitted_by"] == "ada"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"me": "Robyn"}, "did you mean `Robin`?"),
        ({"items": []}, "1 to 2,000 items"),
        ({"items": CHATS["items"][:2] * 2}, "two items have the id `priya`"),
        (
            {"items": [CHATS["items"][1] | {"context": {"unread": "2"}}]},
            "item `tomas`: unread: expected a number",
        ),
        ({"items": [CHATS["items"][1] | {"labels": [{"kind": "promis"}]}]}, "did you mean `promise`?"),
        ({"exports": [{"name": "a.txt", "text": EXPORT}]}, "say whether the day or the month comes first"),
        ({"provider": "nobody"}, "unknown provider"),
        ({"now": "today"}, "`today` is not a time"),
    ],
)
def test_bad_input_is_named_and_leaves_its_key_free(gate, changes, message):
    response = gate.send("scans", CHATS | changes, once="k")
    assert (response.status_code, Scan.objects.count()) == (400, 0)
    assert message in response.json()["error"]
    assert gate.ok("scans", CHATS, once="k") == gate.ok("scans", CHATS, once="k")
    assert Scan.objects.count() == 1


def test_a_misspelt_signal_is_pointed_out(gate):
    told = gate.ok("scans", CHATS | {"items": [CHATS["items"][1] | {"context": {"unred": 1}}]})
    assert told["warnings"] == ["Some context was not read: unknown field `unred`; did you mean `unread`?"]


def test_another_agents_key_neither_reads_a_scan_nor_scans_without_a_table(gate):
    other = Gate(publish(refund_desk(), "other"))
    assert other.send(f"scans/{start(gate).pk}").status_code == 404
    assert other.send("scans", CHATS).json()["code"] == "no_workflow"


def test_a_shadow_scores_the_same_items_sends_nothing_and_earns_a_reviewed_day(
    gate, model, client, draft, author, reviewer
):
    row = draft.entries.get(section="scoring", name="S7")
    set_cell(
        version=draft,
        user=author,
        entry_id=row.pk,
        token=row.token,
        column="points",
        text="0",
        section="scoring",
    )
    trial, scan = start_shadow(version=draft, actor="ada"), start(gate)
    run_jobs()
    (different,) = Comparison.objects.exclude(result="same")
    assert different.change == "An item: below the threshold → selected, by S7"
    assert len(model.requests) == 1
    assert "spare copy" not in model.requests[0].text
    page = words(client.get(scan.get_absolute_url() + "?differing"))
    assert "11. Book club" in page
    assert "1. Priya" not in page
    client.post(
        reverse("mark-shadow", args=["desk", trial.pk]), {"comparison_id": different.pk, "right": "yes"}
    )
    Comparison.objects.update(day=(yesterday := timezone.localdate() - timedelta(days=1)))
    review_day(trial=trial, user=reviewer, day=yesterday)
    assert shadow_standing(draft)["days"] == 1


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
    Scan.objects.update(created_at=timezone.now() - timedelta(days=31))
    retain()
    assert [model.objects.count() for model in (Scan, ScanItem, ScanFinding)] == [0, 0, 0]


def test_a_scans_page_makes_as_many_queries_for_many_items_as_for_few(gate, model, client):
    def queries(items):
        scan = start(gate, items=items)
        run_jobs()
        with CaptureQueriesContext(connection) as made:
            client.get(scan.get_absolute_url())
        return len(made)

    assert queries(CHATS["items"][:2]) == queries(CHATS["items"])


def test_what_a_scan_supplies_follows_a_renamed_field(gate, draft, author):
    before = report(gate, start(gate))["items"]
    for old, new in (("messages", "lines"), ("group", "crowded"), ("muted", "silent")):
        field = draft.entries.get(section="fields", name=old)
        save_entry(version=draft, user=author, section="fields", name=new, data=field.data, entry_id=field.pk)
    publish(document_of(draft))
    after = report(gate, start(gate))
    assert (after["version"], after["items"], after["warnings"]) == (3, before, [])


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


def test_with_nothing_selected_the_model_is_not_asked(gate, model):
    publish(document() | {"workflow": {"threshold": 99}})
    told = report(gate, start(gate))
    assert (told["status"], told["sent"], model.requests) == ("done", None, [])
    assert told["note"].startswith("No item was selected")
