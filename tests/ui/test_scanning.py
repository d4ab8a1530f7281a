import pytest
from playwright.sync_api import expect

from rules_app.examples import waiting
from tests.agents import document_of, publish, run_jobs
from tests.assistants.scans.scans import INVENTED, PROMISE, document, finds
from tests.ui.pages import cell, click, follow, press, row, sign_in, type_in


@pytest.fixture
def desk(db):
    return publish(document())


def test_scoring_is_edited_in_the_grid(live_server, new_page, draft):
    page = sign_in(new_page(), live_server.url + draft.url("scoring"), "ada")
    type_in(page, "S2", "points", "lots")
    expect(cell(page, "S2", "points")).to_contain_text("points are a whole number")
    type_in(page, "S1", "points", "11")
    press(page, "Add row")
    expect(row(page, "S8")).to_be_visible()
    type_in(page, "S8", "when:muted", "false")
    assert document_of(draft)["scoring"][0]["points"] == 11
    assert document_of(draft)["scoring"][1] == {"id": "S8", "when": {"muted": False}, "points": 0}


def test_chats_are_uploaded_scanned_and_a_finding_is_marked(live_server, new_page, author, model):
    model.script(finds(PROMISE, INVENTED))
    page = sign_in(new_page(), live_server.url + "/agents/desk/", "ada")
    follow(page, "Scans")
    page.get_by_label("Chats", exact=True).set_input_files(waiting.CHATS)
    press(page, "Scan")
    expect(page.locator("#progress")).to_contain_text("Scored 0 of 12 items")
    run_jobs()
    expect(page.locator("#findings")).to_contain_text("1 verified, 1 to be checked")
    invented = page.get_by_role("row").filter(has_text="The quote is not in this item")
    click(invented.get_by_role("button", name="Wrong"))
    expect(invented).to_contain_text("wrong ada")


def test_a_refusal_keeps_the_chosen_files(live_server, new_page, author):
    page = sign_in(new_page(), live_server.url + "/agents/desk/scans/", "ada")
    chat = b"25/03/2024, 21:05 - Ann: Hello\n25/03/2024, 21:06 - Bo: Hi\n"
    files = [{"name": f"{name}.txt", "mimeType": "text/plain", "buffer": chat} for name in ("Team", "Club")]
    page.get_by_label("Chats", exact=True).set_input_files(files)
    press(page, "Scan")
    expect(page.get_by_role("alert")).to_contain_text("say who you are")
    page.get_by_label("I have not written").check()
    press(page, "Scan")
    expect(page.locator("#progress")).to_contain_text("Scored 0 of 2 items")
