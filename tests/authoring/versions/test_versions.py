import pytest
from django.db import IntegrityError, connection, transaction

from rules_app import engine
from rules_app.models import Entry, Version
from tests.agents import last_change, publish, refund_desk, signed_in, words
from tests.formats.pages import make_draft, upload


def test_the_database_refuses_any_change_to_a_published_version(desk, draft):
    live = desk.live
    attempts = [
        lambda: live.entries.filter(name="R4").update(body="{}"),
        lambda: live.entries.filter(name="R4").delete(),
        lambda: live.entries.filter(name="R4").update(version=draft, name="R40"),
        lambda: draft.entries.filter(name="R4").update(version=live, name="R40"),
        lambda: Entry.objects.create(version=live, section="rules", name="R9", position=9, body="{}"),
        lambda: Version.objects.filter(pk=live.pk).update(status="draft"),
        lambda: connection.cursor().execute("DELETE FROM rules_app_version"),
    ]
    if connection.vendor == "sqlite":
        replace = f"REPLACE INTO rules_app_entry SELECT * FROM rules_app_entry WHERE version_id = {live.pk}"
        attempts.append(lambda: connection.cursor().execute(replace))
    else:
        attempts.append(
            lambda: connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE; TRUNCATE rules_app_entry")
        )
    for attempt in attempts:
        with pytest.raises(IntegrityError, match="a published version cannot change"), transaction.atomic():
            attempt()


@pytest.mark.parametrize("ending", ["yaml", "json"])
def test_a_download_has_the_versions_digest_and_uploads_again_unchanged(desk, author, ending):
    client = signed_in(author)
    content = client.get(desk.live.url("download", ending)).content
    assert engine.build(engine.read_document(content, f"a.{ending}")).digest == desk.live.digest
    make_draft(client, upload(client, f"a.{ending}", content))
    assert client.get(desk.versions.get(number=2).url("download", ending)).content == content


def test_an_invalid_upload_lists_every_problem_and_stores_nothing(desk, author):
    content = b"rules:\n- {id: A, action: ACT_REFUSE, wehn: {}}\n- {id: B}"
    page = words(upload(signed_in(author), "a.yaml", content))
    assert "rule A: unknown key `wehn`" in page
    assert "rule B: the key `action` is required" in page
    assert desk.versions.count() == 1


def test_an_earlier_version_can_be_made_live_again(gate, desk, reviewer):
    first, document = desk.live, refund_desk()
    del document["rules"][4]
    publish(document)
    client = signed_in(reviewer)
    assert "has changed since" in words(client.post(first.url("restore"), {"live": 7}, follow=True))
    assert gate.refund()["decision"]["reason"] == "no_match"
    client.post(first.url("restore"), {"live": 2})
    assert (last_change()["actor"], last_change()["changes"][0]["after"]["number"]) == ("rex", 1)
    assert gate.refund()["decision"]["rule"] == "R5"


def test_a_draft_cannot_go_live_by_being_restored(desk, draft, reviewer):
    assert "was live before" in words(
        signed_in(reviewer).post(draft.url("restore"), {"live": 1}, follow=True)
    )


def test_a_discarded_draft_cannot_change_but_can_be_copied(draft, author):
    client = signed_in(author)
    client.post(draft.url("discard"))
    assert "discarded" in client.post(draft.url("edit-rules"), {"operation": "add"}).json()["error"]
    assert client.post(draft.url("copy")).url.endswith("/v/3/rules/")
