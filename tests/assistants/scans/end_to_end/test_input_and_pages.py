import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from rules_app.models import Scan
from tests.agents import (
    Gate,
    events,
    last_change,
    publish,
    refund_desk,
    run_jobs,
    words,
)
from tests.assistants.scans.end_to_end.steps import EXPORT, report, start
from tests.assistants.scans.scans import CHATS


def test_the_page_warns_that_a_quote_is_no_judgement_and_takes_marks(gate, model, client):
    scan = start(gate)
    first = report(gate, scan)["findings"][0]["id"]
    page = client.post(
        reverse("mark-finding", args=["desk", scan.pk]), {"finding_id": first, "right": "false"}, follow=True
    )
    assert "A finding can be wrong even if its quote is real" in words(page)
    assert "2 verified, 2 to be checked" in words(page)
    assert "dropped Book club, My promise:" in words(page)
    assert last_change()["summary"] == f"Marked finding {first} of {scan} wrong"
    assert report(gate, scan)["findings"][0]["right"] is False


def test_a_caller_can_say_that_no_message_is_theirs(gate):
    exports = [{"name": "Team.txt", "text": "25/03/2024, 21:05 - Ada: Hello\n25/03/2024, 21:06 - Bo: Hi\n"}]
    started = gate.ok("scans", {"exports": exports, "not_written_yet": True})
    assert "No message is under your name, so all were read as other people's." in started["warnings"]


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


def test_a_scans_page_makes_as_many_queries_for_many_items_as_for_few(gate, model, client):
    def queries(items):
        scan = start(gate, items=items)
        run_jobs()
        with CaptureQueriesContext(connection) as made:
            client.get(scan.get_absolute_url())
        return len(made)

    assert queries(CHATS["items"][:2]) == queries(CHATS["items"])
