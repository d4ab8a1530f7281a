from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from rules_app import engine, formats
from rules_app.authoring.editor.rules import add_rule
from rules_app.authoring.imports.uploads import clear_uploads, keep_document
from rules_app.authoring.versions.downloads import remember
from rules_app.models import Agent, Upload, Version
from rules_app.store.versions import rulebook_of
from tests.agents import person, publish, refund_desk, signed_in, words
from tests.formats.pages import make_draft, upload


def looser():
    document = refund_desk()
    del document["rules"][3]["approval"]
    return document


def test_a_preview_shows_the_diff_and_the_findings_and_stores_no_version(desk, author):
    page = upload(signed_in(author), "new.json", engine.dump_json(looser()), desk.live)
    assert "Loosens" in words(page)
    assert "1 problem blocks publishing" in words(page)
    assert "R4 Large refund changed" in words(page)
    assert desk.versions.count() == 1


def test_a_preview_lists_another_order_of_the_fields(desk, author):
    document, edit = refund_desk(), "Changed the order in which fields are asked for"
    for fields, is_listed in (
        (document["fields"], False),
        (dict(reversed(document["fields"].items())), True),
    ):
        page = upload(
            signed_in(author), "new.json", engine.dump_json(document | {"fields": fields}), desk.live
        )
        assert (edit in " ".join(words(page).split())) == is_listed


def test_a_plain_table_is_asked_about_and_becomes_a_draft(desk, author):
    client = signed_in(author)
    page = upload(client, "post.csv", "size,carrier,owner\n< 3,cycle,Ann\n>= 3,truck,Bob\n")
    assert "Which columns are outputs?" in words(page) and "cycle, truck" in words(page)
    roles = {"column:size": "input", "column:carrier": "output", "column:owner": "ignore"}
    make_draft(client, client.get(page.wsgi_request.path, roles))
    assert rulebook_of(desk.versions.get(number=2)).decide({"size": 3}).params == {"carrier": "truck"}


def test_a_doubt_about_a_plain_table_is_asked_after_its_columns(desk, author):
    client = signed_in(author)
    path = upload(client, "post.csv", "kg from,kg to,carrier\n0,3,cycle\n").wsgi_request.path
    page = client.get(path, roles := {"column:carrier": "output"})
    assert "may be the ends of a range" in words(page) and 'name="column:carrier"' in page.text
    make_draft(client, client.get(path, roles | {"cell:kg from": "as-meant"}))
    assert rulebook_of(desk.versions.get(number=2)).decide({"kg": 2}).params == {"carrier": "cycle"}


def test_a_value_edited_in_a_download_is_merged_with_a_later_edit(desk, author):
    def with_fees(bag, seat):
        fees = {"bag_fee": bag, "seat_fee": seat}
        return refund_desk() | {"tables": {n: {"type": "number", "value": v} for n, v in fees.items()}}

    publish(with_fees(50, 10))
    desk.refresh_from_db()
    mark, client = remember(desk.live, author)[0], signed_in(author)
    publish(with_fees(50, 12))
    desk.refresh_from_db()
    edited = formats.write(engine.build(with_fees(60, 10)).document, "xlsx", mark).content
    make_draft(client, upload(client, "desk.xlsx", edited, desk.live))
    assert rulebook_of(desk.versions.get(number=4)).digest == engine.build(with_fees(60, 12)).digest


def test_an_upload_makes_one_draft_however_often_it_is_asked_to(desk, author):
    client = signed_in(author)
    page = upload(client, "new.json", engine.dump_json(looser()), desk.live)
    make_draft(client, page)
    assert "has become a draft" in words(make_draft(client, page))
    assert rulebook_of(desk.versions.exclude(pk=desk.live_id).get()).digest == engine.build(looser()).digest


def test_a_draft_is_behind_what_went_live_after_its_preview(desk, author):
    client = signed_in(author)
    page = upload(client, "new.json", engine.dump_json(looser()), desk.live)
    publish(refund_desk() | {"name": "Newer"})
    make_draft(client, page)
    desk.refresh_from_db()
    assert desk.versions.get(number=3).is_behind


def test_importing_over_a_draft_keeps_its_editors_from_approving(desk, draft):
    client = signed_in(person("bea", desk, "author"))
    make_draft(client, upload(client, "new.json", engine.dump_json({"rules": looser()["rules"]}), draft))
    assert {user.username for user in desk.versions.get(number=3).editors.all()} == {"ada", "bea"}


def test_only_what_was_previewed_becomes_a_draft(desk, draft, author):
    client = signed_in(author)
    page = upload(client, "new.json", engine.dump_json({"rules": looser()["rules"]}), draft)
    draft.entries.filter(section="invariants").delete()
    add_rule(version=draft, user=author)
    assert "The base was edited" in words(make_draft(client, page))
    assert desk.versions.count() == 2


def test_a_made_document_is_previewed_with_its_notes_for_its_maker_alone(desk, author):
    kept = keep_document(
        agent=desk, user=author, base=desk.live, origin="tools", document=looser(), notes=["Two are new."]
    )
    assert "Two are new." in words(signed_in(author).get(kept.get_absolute_url()))
    assert signed_in(person("bea", desk, "author")).get(kept.get_absolute_url()).status_code == 302


def test_an_upload_is_cleared_after_a_day(desk, author):
    for name in ("old.json", "new.json"):
        upload(signed_in(author), name, "{}")
    Upload.objects.filter(name="old.json").update(at=timezone.now() - timedelta(hours=25))
    clear_uploads("")
    assert [kept.name for kept in Upload.objects.all()] == ["new.json"]


def test_a_new_agent_starts_from_a_workbook_and_asks_about_an_unclear_sheet(db):
    client, rulebook = signed_in(person("root", is_superuser=True)), engine.build(refund_desk())

    def create(name, content):
        data = {"name": name.partition(".")[0], "file": SimpleUploadedFile(name, content)}
        return words(client.post("/new-agent/", data, follow=True))

    create("whole.xlsx", formats.write(rulebook.document, "xlsx").content)
    assert rulebook_of(Version.objects.get()).digest == rulebook.digest
    assert "is ambiguous" in create("unclear.csv", b'id,total,action\nR1,"1,500",PAY')
    assert "row 2, column B (action)" in create("broken.csv", b"id,action\nR1,")
    assert (Version.objects.count(), Agent.objects.count()) == (1, 2)
