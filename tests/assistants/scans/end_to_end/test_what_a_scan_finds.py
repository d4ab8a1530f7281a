from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from rules_app.authoring.editor.entries import save_entry
from rules_app.authoring.editor.rules import set_cell
from rules_app.authoring.review.readiness import shadow_standing
from rules_app.authoring.rollout.shadows import review_day, start_shadow
from rules_app.models import Comparison
from tests.agents import (
    document_of,
    events,
    publish,
    run_jobs,
    words,
)
from tests.assistants.scans.end_to_end.steps import report, start
from tests.assistants.scans.scans import document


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


def test_with_no_model_it_scores_selects_and_says_why_there_are_no_findings(gate, client):
    scan = start(gate)
    told = report(gate, scan)
    assert (told["status"], told["sent"], told["labels"]["found"]) == ("done", None, None)
    assert events(scan.pk)[0].data["status"] == "dry_run"
    page = words(client.get(scan.get_absolute_url()))
    assert "No model is set up, so nothing was sent" in page
    assert "9 of 12 items" in page
    assert "dropped 2 of 9 labelled findings before the model saw them" in page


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


def test_what_a_scan_supplies_follows_a_renamed_field(gate, draft, author):
    before = report(gate, start(gate))["items"]
    for old, new in (("messages", "lines"), ("group", "crowded"), ("muted", "silent")):
        field = draft.entries.get(section="fields", name=old)
        save_entry(version=draft, user=author, section="fields", name=new, data=field.data, entry_id=field.pk)
    publish(document_of(draft))
    after = report(gate, start(gate))
    assert (after["version"], after["items"], after["warnings"]) == (3, before, [])


def test_with_nothing_selected_the_model_is_not_asked(gate, model):
    publish(document() | {"workflow": {"threshold": 99}})
    told = report(gate, start(gate))
    assert (told["status"], told["sent"], model.requests) == ("done", None, [])
    assert told["note"].startswith("No item was selected")
