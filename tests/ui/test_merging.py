from playwright.sync_api import expect

from rules_app.authoring.versions.drafts import copy_version
from tests.agents import document_of, person, rule_in
from tests.authoring.versions.edits import edit
from tests.authoring.versions.steps import change, release
from tests.ui.pages import cell, fill, follow, press, row, sign_in, type_in


def test_a_co_authors_open_form_and_grid_outlast_bringing_up_to_date(
    live_server, new_page, desk, draft, author, reviewer
):
    person("bea", desk, "author")
    other = copy_version(source=desk.live, user=author)
    change(draft, author, "R4", "when:total", "> 100")
    change(other, author, "R4", "when:total", "> 300")
    change(other, author, "R5", "name", "Small refund")
    edit(other, author, "fields", "total", called="amount")
    release(other, author, reviewer)
    action = draft.entries.get(name="ACT_REFUND")
    form = sign_in(new_page(), live_server.url + draft.url("entry", "actions", action.pk), "bea")
    fill(form, description="Half written")
    grid = sign_in(new_page(), live_server.url + draft.url("rules"), "bea")

    page = sign_in(new_page(), live_server.url + draft.url("rules"), "ada")
    press(page, "Bring up to date")
    page.get_by_label("Version 3 (live) > 300").check()
    press(page, "Bring up to date")
    expect(page.locator("#notices")).to_contain_text("The draft is up to date")

    press(form, "Save")
    expect(form.locator("#notices")).to_contain_text("Saved")
    saved = document_of(draft)["actions"]["ACT_REFUND"]
    assert (saved["description"], saved["params"]) == ("Half written", ["order_id", "amount", "note"])
    type_in(grid, "R5", "when:total", "> 5")
    expect(cell(grid, "R5", "name")).to_have_text("Small refund")
    assert rule_in(draft, "R5").data["when"]["amount"] == {"gt": 5}


def test_an_old_download_is_merged_and_its_clash_settled(
    live_server, new_page, desk, draft, author, reviewer
):
    page = sign_in(new_page(), live_server.url + desk.live.url("rules"), "ada")
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="YAML").click()
    edited = download.value.path().read_bytes().replace(b"name: Track\n", b"name: Find\n")
    change(draft, author, "R3", "name", "Follow")
    change(draft, author, "R4", "when:total", "> 300")
    release(draft, author, reviewer)
    page.goto(f"{live_server.url}/agents/desk/")
    file = {"name": "desk.yaml", "mimeType": "application/yaml", "buffer": edited}
    page.get_by_label("Rulebook file").set_input_files(file)
    press(page, "Upload")
    page.get_by_label("Your file Find").check()
    press(page, "Continue")
    expect(row(page, "R3")).to_contain_text("Find")
    follow(page, "Use the file as it is, without these changes")
    expect(page.get_by_role("heading", name="What this file would undo")).to_be_visible()
    follow(page, "Merge it instead")
    press(page, "Make a draft")
    made = desk.versions.get(number=3)
    assert (rule_in(made, "R3").data["name"], rule_in(made, "R4").data["when"]["total"]) == (
        "Find",
        {"gt": 300},
    )
