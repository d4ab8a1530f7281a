import pytest

from rules_app import engine
from rules_app.authoring.editor.entries import delete_entry, save_entry
from rules_app.authoring.review.publication import publish_version
from rules_app.authoring.versions.drafts import copy_version
from rules_app.authoring.versions.merges import bring_up_to_date
from rules_app.errors import Refused
from tests.agents import document_of, last_change, person, publish, refund_desk, signed_in, words

LIMITS = {"threshold": 9, "max_items": 50, "token_budget": 40_000, "last_messages": 30}


@pytest.fixture
def client(author):
    return signed_in(author)


def edit(client, version, operation, row=None, **fields):
    if row:
        entry = version.entries.get(section="scoring", name=row)
        fields = {"entry": entry.pk, "token": entry.token} | fields
    return client.post(version.url("edit-scoring"), {"operation": operation, **fields})


def rows(version):
    return {row["id"]: row for row in document_of(version)["scoring"]}


def test_rows_are_added_set_copied_moved_deleted_and_undone(client, draft):
    edit(client, draft, "add")
    edit(client, draft, "set", "S8", column="when:unread", text="> 9")
    assert "-5" in edit(client, draft, "set", "S8", column="points", text="−5").json()["row"]
    assert last_change()["summary"] == "Changed points in scoring row S8"
    edit(client, draft, "copy", "S8")
    edit(client, draft, "move", "S9")
    edit(client, draft, "delete", "S1")
    assert list(rows(draft)) == ["S2", "S3", "S4", "S5", "S6", "S7", "S9", "S8"]
    assert rows(draft)["S9"] == {"id": "S9", "when": {"unread": {"gt": 9}}, "points": -5}
    edit(client, draft, "undo")
    assert "S1" in rows(draft)


@pytest.mark.parametrize(
    ("column", "text", "why"),
    [
        ("points", "1.5", "whole number"),
        ("points", "9999999", "less than or equal"),
        ("when:muted", "maybe", "`true` or `false`"),
        ("when:intent", "scan", "does not come from an item"),
        ("action", "ACT_REFUSE", "no column"),
        ("confirm", "yes", "unknown key"),
        ("id", "S2", "is taken"),
    ],
)
def test_a_cell_that_cannot_be_saved_says_why(client, draft, column, text, why):
    before, response = rows(draft), edit(client, draft, "set", "S1", column=column, text=text)
    assert (response.status_code, rows(draft)) == (422, before)
    assert why in response.json()["error"]


def test_limits_are_saved_checked_and_outlive_the_settings_form(client, draft):
    settings = draft.entries.get(section="settings")
    page = client.post(draft.url("scoring"), LIMITS | {"token": settings.token, "max_items": 0})
    assert "workflow.max_items: input should be greater" in words(page)
    client.post(draft.url("scoring"), LIMITS | {"token": settings.token})
    assert "Someone changed this" in words(
        client.post(draft.url("scoring"), LIMITS | {"token": settings.token})
    )
    settings.refresh_from_db()
    others = {"name": "New", "timezone": "UTC", "history_days": 31, "confidence_threshold": "0.5"}
    client.post(draft.url("entry", "settings", settings.pk), others | {"token": settings.token})
    assert (document_of(draft)["name"], document_of(draft)["workflow"]["threshold"]) == ("New", 9)


def test_a_kind_of_finding_is_added_on_a_form(client, draft):
    kind = {"name": "A debt", "instruction": "Money that I owe.", "written_by": "anyone"}
    page = client.post(draft.url("new-entry", "finding_kinds"), kind | {"key": "debt"}, follow=True)
    assert "A debt Money that I owe. Anyone" in words(page)
    assert document_of(draft)["finding_kinds"]["debt"] == kind


def test_a_signal_in_use_is_renamed_in_its_rows_and_cannot_be_deleted(draft, author):
    field, who = draft.entries.get(name="muted"), {"version": draft, "user": author, "section": "fields"}
    with pytest.raises(Refused) as refusal:
        delete_entry(**who, entry_id=field.pk)
    assert refusal.value.details == ("scoring row S6",)
    save_entry(**who, name="silent", data=field.data, entry_id=field.pk)
    assert rows(draft)["S6"]["when"] == {"silent": True}


def test_the_review_shows_a_changed_row_in_words_and_in_the_grid(client, draft):
    edit(client, draft, "set", "S1", column="points", text="12")
    page = words(client.get(draft.url("review")))
    assert "Loosens The scoring row S1: it gave +10 when Unread messages is over 0; now it gives +12" in page
    assert "+10 +12" in page
    assert "Muted" not in page


def test_two_drafts_changes_to_different_rows_are_merged(client, desk, draft, author):
    other = copy_version(source=desk.live, user=author)
    edit(client, other, "set", "S1", column="points", text="1")
    edit(client, draft, "set", "S2", column="points", text="2")
    other.refresh_from_db()
    publish_version(version=other, actor="ada", revision=str(other.revision), past_review=True)
    draft.refresh_from_db()
    seen = {"revision": str(draft.revision), "live": str(other.number)}
    bring_up_to_date(version=draft, user=author, choices={}, **seen)
    assert [row["points"] for row in rows(draft).values()][:3] == [1, 2, 14]


def test_one_press_lets_another_agents_scans_use_the_model(db):
    agent = publish(refund_desk(), "refunds")
    author = person("bo", agent, "author")
    draft, client = copy_version(source=agent.live, user=author), signed_in(author)
    assert "no rule does yet" in words(client.get(draft.url("scoring")))
    assert "no rule does yet" not in words(client.post(draft.url("allow-scans"), follow=True))
    assert engine.build(document_of(draft)).decide({"intent": "scan"}).outcome == "execute"
