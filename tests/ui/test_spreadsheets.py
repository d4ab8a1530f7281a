from playwright.sync_api import expect

from tests.agents import rule_in
from tests.ui.pages import cell, expect_order, follow, press, row, sign_in


def test_a_block_is_pasted_into_the_grid_and_undone(live_server, new_page, draft):
    page = sign_in(new_page(), live_server.url + draft.url("rules"), "ada")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", "shipped\t> 0,5\r\ncancelled\t< 9\r\n")
    cell(page, "R5", "when:status").click()
    page.keyboard.press("Control+v")
    expect_order(page, "R1", "R2", "R3", "R4", "R5", "R6")
    expect(cell(page, "R5", "when:total")).to_have_text("> 0.5")
    page.keyboard.press("Control+z")
    expect_order(page, "R1", "R2", "R3", "R4", "R5")
    assert rule_in(draft, "R5").data["when"]["status"] == ["paid", "delivered"]

    page.evaluate("text => navigator.clipboard.writeText(text)", "Small refund\r\n")
    cell(page, "R5", "name").focus()
    page.keyboard.press("Control+v")
    expect(cell(page, "R5", "name")).to_have_text("Small refund")


def test_a_csv_is_downloaded_edited_asked_about_previewed_and_made_a_draft(
    live_server, new_page, desk, author
):
    page = sign_in(new_page(), live_server.url + desk.live.url("rules"), "ada")
    page.get_by_text("Download", exact=True).click()
    follow(page, "CSV")
    expect(page.get_by_text("A CSV holds only the rules")).to_be_visible()
    with page.expect_download() as download:
        press(page, "Download CSV")
    edited = (
        download.value.path().read_bytes().replace(b"> 500", b'"> 1,500"').replace(b",total,", b",Amount,")
    )
    follow(page, "Refund desk")
    page.get_by_label("Rulebook file").set_input_files(
        {"name": "rules.csv", "mimeType": "text/csv", "buffer": edited}
    )
    press(page, "Upload")
    page.get_by_label("unknown column `Amount`").select_option("when.total")
    press(page, "Continue")
    page.get_by_label("1500: the comma marks thousands").check()
    press(page, "Continue")
    expect(row(page, "R4")).to_contain_text("> 1500")
    expect(page.get_by_text("1 problem blocks publishing")).to_be_visible()
    press(page, "Make a draft")
    expect(page.get_by_role("heading", name="Version 2")).to_be_visible()
    assert rule_in(desk.versions.get(number=2), "R4").data["when"]["total"] == {"gt": 1500}
