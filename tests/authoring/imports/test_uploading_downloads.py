"""A file that was downloaded, edited and uploaded while others went on working."""

import csv
import io
import re
import shutil
import subprocess
from datetime import timedelta

import openpyxl
import pytest
from django.utils import timezone

from rules_app import engine, formats
from rules_app.authoring.imports.uploads import clear_uploads
from rules_app.authoring.versions.drafts import copy_version, discard_draft
from rules_app.models import Download, Version
from rules_app.store.versions import assemble, documents_beside
from tests.agents import document_of, person, publish, refund_desk, signed_in, words
from tests.authoring.versions.edits import clashes, edit, rename_status, rules_of, tick
from tests.authoring.versions.steps import change, release
from tests.formats.pages import make_draft, upload

TOTAL = "Rule R4 (Large refund): total"


@pytest.fixture
def client(author):
    return signed_in(author)


def download(client, version, ending):
    return client.get(version.url("download", ending)).content


def retyped(content, ending, old, new):
    if ending != "xlsx":
        assert old.encode() in content
        return content.replace(old.encode(), new.encode())
    book, file = openpyxl.load_workbook(io.BytesIO(content)), io.BytesIO()
    (cell,) = (cell for row in book["Rules"] for cell in row if cell.value == old)
    cell.value = new
    book.save(file)
    return file.getvalue()


def lower_the_limit(desk):
    document = refund_desk()
    document["rules"][3]["when"]["total"] = {"gt": 300}
    document["rules"].insert(0, {"id": "R6", "when": {"intent": "chitchat"}, "action": "ACT_REFUSE"})
    publish(document)
    desk.refresh_from_db()
    return document


def drafted(client, page):
    make_draft(client, page)
    return document_of(Version.objects.latest("pk"))


def choose(client, page, choices):
    pressed = {"choosing": "yes", "only_preview": "yes"}
    return client.post(page.wsgi_request.get_full_path(), choices | pressed, follow=True)


@pytest.mark.parametrize("ending", formats.FORMATS)
def test_a_download_keeps_the_version_that_went_live_after_it(desk, client, ending):
    content = retyped(download(client, desk.live, ending), ending, "Ordinary refund", "Plain refund")
    expected = lower_the_limit(desk)
    page = upload(client, f"a.{ending}", content, desk.live)
    assert "The file was made from version 1" in words(page)
    expected["rules"][5]["name"] = "Plain refund"
    assert drafted(client, page) == expected
    assert not Version.objects.latest("pk").is_behind


@pytest.mark.parametrize("ending", formats.FORMATS)
def test_a_download_reads_back_with_the_same_digest(desk, client, ending):
    source = formats.Source(f"a.{ending}", download(client, desk.live, ending), engine.build(refund_desk()))
    loaded = formats.read(source)
    assert loaded.rulebook.digest == desk.live.digest
    assert engine.MARK_KEY not in loaded.document


@pytest.mark.parametrize("ending", ["yaml", "json"])
def test_the_engine_loads_a_download(desk, client, ending, tmp_path):
    (path := tmp_path / f"a.{ending}").write_bytes(download(client, desk.live, ending))
    assert engine.load(path).digest == desk.live.digest


@pytest.mark.parametrize(("side", "limit"), [("mine", 400), ("theirs", 300)])
def test_a_cell_that_both_changed_waits_for_a_choice(desk, client, side, limit):
    content = retyped(download(client, desk.live, "xlsx"), "xlsx", "> 500", "> 400")
    lower_the_limit(desk)
    page = upload(client, "a.xlsx", content, desk.live)
    assert "Your file > 400 Version 2 (live) > 300" in words(page)
    assert "Make a draft" not in words(page)
    client.post(page.wsgi_request.path, {"digest": ""})
    assert desk.versions.count() == 2
    rules = rules_of(drafted(client, choose(client, page, {clashes(page)[TOTAL]: side})))
    assert (rules["R4"]["when"]["total"], "R6" in rules) == ({"gt": limit}, True)


@pytest.mark.parametrize("base", ["the draft", "live", "none"])
def test_a_download_of_a_draft_keeps_its_edits_from_before_and_after(desk, draft, author, base):
    bea = signed_in(person("bea", desk, "author"))
    change(draft, author, "R1", "name", "Before")
    change(draft, author, "R2", "name", "Before")
    content = retyped(download(bea, draft, "csv"), "csv", "Large refund", "Big refund")
    change(draft, author, "R2", "name", "After")
    lower_the_limit(desk)
    page = upload(bea, "a.csv", content, {"the draft": draft, "live": desk.live, "none": None}[base])
    rules, made = rules_of(drafted(bea, page)), Version.objects.latest("pk")
    assert [rules[name]["name"] for name in ("R1", "R2", "R4")] == ["Before", "After", "Big refund"]
    assert ("R6" in rules, made.is_behind) == (base != "the draft", base == "the draft")
    assert {user.username for user in made.editors.all()} == {"ada", "bea"}


def test_a_download_of_a_draft_that_was_still_like_the_live_version_is_the_drafts(
    desk, draft, client, author
):
    content = download(client, draft, "json")
    change(draft, author, "R2", "name", "After")
    assert drafted(client, upload(client, "a.json", content, desk.live)) == document_of(draft)
    assert download(client, desk.live, "json") == content
    assert drafted(client, upload(client, "a.json", content, desk.live)) == refund_desk()


@pytest.mark.parametrize(("fate", "second"), [("published", "After"), ("discarded", "Before")])
def test_the_draft_may_have_been_published_or_discarded_since(
    desk, draft, client, author, reviewer, fate, second
):
    change(draft, author, "R2", "name", "Before")
    content = retyped(download(client, draft, "yaml"), "yaml", "Large refund", "Big refund")
    change(draft, author, "R2", "name", "After")
    if fate == "published":
        release(draft, author, reviewer)
    else:
        discard_draft(version=draft, user=author)
    desk.refresh_from_db()
    rules = rules_of(drafted(client, upload(client, "a.yaml", content, desk.live)))
    assert (rules["R2"]["name"], rules["R4"]["name"]) == (second, "Big refund")


def test_a_csv_is_read_by_the_names_of_its_day_and_may_use_newer_ones(desk, client, author, reviewer):
    rows = list(csv.DictReader(io.StringIO(download(client, desk.live, "csv").decode("utf-8-sig"))))
    later = copy_version(source=desk.live, user=author)
    edit(later, author, "fields", "total", called="amount")
    rename_status(later, author, "paid", "settled")
    edit(later, author, "fields", "status", values=["settled", "shipped", "delivered", "cancelled", "lost"])
    release(later, author, reviewer)
    rows[3] |= {"total": "> 400", "status": "paid, lost"}
    file = io.StringIO()
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writerows([{name: name for name in rows[0]}, *rows])
    merged = drafted(client, upload(client, "a.csv", file.getvalue(), later))
    wanted = {"intent": "refund", "status": ["settled", "lost"], "amount": {"gt": 400}}
    assert (rules_of(merged)["R4"]["when"], merged["fields"]) == (wanted, document_of(later)["fields"])


def test_text_under_a_csvs_mark_is_refused_and_not_dropped(desk, client):
    content = retyped(download(client, desk.live, "csv"), "csv", ",\r\nR2", ",only for VIPs\r\nR2")
    assert "`only for VIPs` is under no header" in words(upload(client, "a.csv", content, desk.live))


@pytest.mark.parametrize("has_base", [True, False])
def test_a_file_with_no_mark_says_what_it_would_undo(desk, client, has_base):
    content = retyped(formats.write(refund_desk(), "xlsx").content, "xlsx", "Track", "Find")
    lower_the_limit(desk)
    page = upload(client, "a.xlsx", content, desk.live if has_base else None)
    assert "would undo or overwrite 2 changes" in words(page)
    assert f"{TOTAL} > 500 > 300" in words(page)
    rules = rules_of(drafted(client, choose(client, page, tick(page, "rule R6"))))
    assert ("R6" in rules, rules["R4"]["when"]["total"], rules["R3"]["name"]) == (True, {"gt": 500}, "Find")


def test_earlier_versions_are_read_whole_and_share_what_has_not_changed(desk):
    first, current = desk.live, lower_the_limit(desk)
    (earlier,) = documents_beside(current, [first])
    assert earlier == assemble(first.entries.all())
    own = [rule["id"] for rule in earlier["rules"] if not any(rule is other for other in current["rules"])]
    assert own == ["R4"]


def test_a_file_that_undoes_nothing_gets_no_warning(desk, client):
    document = lower_the_limit(desk)
    document["rules"][0]["name"] = "Small talk"
    assert "would undo" not in words(upload(client, "a.json", engine.dump_json(document), desk.live))


def test_a_download_of_another_agent_says_what_it_would_undo(desk, client):
    other = publish(refund_desk(), "other")
    content = download(signed_in(person("bea", other, "viewer")), other.live, "json")
    lower_the_limit(desk)
    page = words(upload(client, "a.json", content, desk.live))
    assert "The file was not downloaded from this agent" in page
    assert f"{TOTAL} > 500 > 300" in page


def test_an_old_download_can_be_used_as_it_is(desk, client):
    content = download(client, desk.live, "yaml")
    lower_the_limit(desk)
    page = client.get(upload(client, "a.yaml", content, desk.live).wsgi_request.path, {"as_it_is": "yes"})
    assert "would undo or overwrite 2 changes" in words(page)
    assert drafted(client, page) == refund_desk()


def test_a_version_that_goes_live_during_the_preview_is_not_replaced_unseen(desk, client):
    page = upload(client, "a.json", engine.dump_json(refund_desk()))
    lower_the_limit(desk)
    assert "Another version went live after your preview" in words(make_draft(client, page))
    assert desk.versions.count() == 2


def test_the_copy_of_a_downloaded_draft_is_cleared_after_a_year(draft, client, author):
    for name in ("Old", "New"):
        change(draft, author, "R1", "name", name)
        download(client, draft, "csv")
    Download.objects.filter(document__contains="Old").update(at=timezone.now() - timedelta(days=366))
    clear_uploads("")
    assert [kept.data["rules"][0]["name"] for kept in Download.objects.all()] == ["New"]


def test_a_choice_that_was_not_previewed_makes_no_draft_and_is_not_dropped(desk, client):
    lower_the_limit(desk)
    page = upload(client, "a.json", engine.dump_json(refund_desk()), desk.live)
    sent = {"choosing": "yes", "digest": engine.build(refund_desk()).digest} | tick(page, "rule R6")
    page = client.post(page.wsgi_request.path, sent, follow=True)
    assert ("Your choices have changed the preview" in words(page), desk.versions.count()) == (True, 2)
    assert "R6" in rules_of(drafted(client, page))


def test_one_choice_settles_the_clashes_that_are_too_many_to_show(desk, client, monkeypatch):
    monkeypatch.setattr("rules_app.authoring.versions.merges.MAX_CLASHES_SHOWN", 2)
    document = engine.parse_json(download(client, desk.live, "json"))

    def named(name):
        return document | {"rules": [rule | {"name": name + rule["id"]} for rule in document["rules"]]}

    publish(named("Live "))
    desk.refresh_from_db()
    page = upload(client, "a.json", engine.dump_json(named("File ")), desk.live)
    choices = dict.fromkeys(clashes(page).values(), "mine") | {clashes(page)["The other 3 clashes"]: "theirs"}
    merged = drafted(client, choose(client, page, choices))
    assert [rule["name"][:4] for rule in merged["rules"]] == ["File", "File", "Live", "Live", "Live"]


def test_a_dmn_file_from_a_tool_that_drops_the_extension_is_merged_or_else_refused(desk, client):
    def without_extension(content):
        content = re.sub(b"<extensionElements>.*</extensionElements>", b"", content, flags=re.DOTALL)
        return retyped(content, "dmn", "Ordinary refund", "Plain refund")

    content = without_extension(download(client, desk.live, "dmn"))
    expected = lower_the_limit(desk)
    expected["rules"][5]["name"] = "Plain refund"
    assert drafted(client, upload(client, "a.dmn", content, desk.live)) == expected
    unmarked = without_extension(formats.write(refund_desk(), "dmn").content)
    assert "has removed its Interlock extension" in words(upload(client, "a.dmn", unmarked, desk.live))


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice Calc is not installed")
@pytest.mark.sweep
def test_a_download_is_still_merged_after_libreoffice_has_saved_it(desk, client, tmp_path):
    for ending in ("xlsx", "csv"):
        content = retyped(download(client, desk.live, ending), ending, "Ordinary refund", "Plain refund")
        (tmp_path / f"from_{ending}.{ending}").write_bytes(content)
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    for ending, names in (("xlsx", ["from_xlsx.xlsx", "from_csv.csv"]), ("csv", ["from_csv.csv"])):
        command = [*office, "--convert-to", ending, "--outdir", "saved", *names]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    expected = lower_the_limit(desk)
    expected["rules"][5]["name"] = "Plain refund"
    for name in ("from_xlsx.xlsx", "from_csv.xlsx", "from_csv.csv"):
        page = upload(client, name, (tmp_path / "saved" / name).read_bytes(), desk.live)
        assert drafted(client, page) == expected
