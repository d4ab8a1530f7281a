import re

import pytest
from playwright.sync_api import expect

from tests.agents import document_of, rule_in
from tests.authoring.versions.steps import change
from tests.processes import wait_for
from tests.ui.pages import cell, click, expect_order, fill, follow, press, row, sign_in, type_in


@pytest.fixture
def page(live_server, new_page, draft):
    page = sign_in(new_page(), live_server.url + draft.url("rules"), "ada")
    expect(page.locator("#grid-tally")).to_contain_text("Nothing blocks")
    return page


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def test_a_cell_is_completed_and_saved_by_keyboard_alone(page, draft):
    cell(page, "R4", "when:total").focus()
    keys(page, "ArrowDown", "ArrowLeft", "Enter", "End")
    page.keyboard.type(", can")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["cancelled"])
    keys(page, "ArrowDown", "Enter", "Tab")
    page.keyboard.type(">= 1")
    keys(page, "Enter")
    expect(cell(page, "R5", "when:total")).to_have_attribute("data-text", ">= 1")
    assert rule_in(draft, "R5").data["when"]["status"] == ["paid", "delivered", "cancelled"]
    expect(cell(page, "R5", "when:total")).to_be_focused()


def test_an_error_stays_on_its_cell_with_what_was_typed(page, draft):
    type_in(page, "R4", "when:status", "payed")
    type_in(page, "R4", "name", "<img src=x> Big")
    press(page, "Add rule")
    expect(row(page, "R6")).to_be_visible()
    expect(cell(page, "R4", "when:status")).to_contain_text(
        "payedunknown value `payed`; did you mean `paid`?"
    )
    expect(cell(page, "R4", "name")).to_have_text("<img src=x> Big")
    cell(page, "R4", "when:status").focus()
    keys(page, "Escape")
    expect(cell(page, "R4", "when:status")).to_have_text("paid, delivered")


def test_typing_straight_after_adding_a_rule_goes_into_the_new_rule(page, draft):
    cell(page, "R5", "name").focus()
    keys(page, "Control+Enter")
    page.keyboard.type("New rule\n")
    expect(cell(page, "R6", "name")).to_have_attribute("data-text", "New rule")
    assert rule_in(draft, "R5").data["name"] == "Ordinary refund"


def test_refused_text_survives_being_filtered_out_of_view(page):
    type_in(page, "R4", "when:total", "<= abc")
    page.get_by_label("Filter the rules").fill("ACT_TRACK")
    expect_order(page, "R3")
    page.get_by_label("Filter the rules").fill("")
    expect(cell(page, "R4", "when:total")).to_contain_text("<= abcexpected a number")


def test_a_stale_edit_is_refused_and_keeps_what_was_typed(page, draft, author):
    change(draft, author, "R4", "when:total", "> 300")
    type_in(page, "R4", "when:total", "> 400")
    expect(cell(page, "R4", "when:total")).to_contain_text(
        re.compile("> 400Someone changed.*now says “> 300”")
    )
    assert rule_in(draft, "R4").data["when"]["total"] == {"gt": 300}
    keys(page, "Enter", "Enter")
    expect(cell(page, "R4", "when:total")).to_have_attribute("data-text", "> 400")


def test_rows_are_moved_by_drag_and_keyboard_copied_disabled_deleted_and_restored(page):
    row(page, "R5").locator("td.number").drag_to(
        row(page, "R4").locator("td.number"), target_position={"x": 9, "y": 3}
    )
    expect(page.locator("#grid-status")).to_have_text("Rule R5 is now row 4.")
    keys(page, "Alt+ArrowUp", "Alt+ArrowUp")
    expect_order(page, "R5", "R4", "R1", "R2", "R3")
    press(page, "Copy")
    expect(cell(page, "R6", "name")).to_be_focused()
    press(page, "Disable")
    expect(row(page, "R6")).to_contain_text("disabled")
    press(page, "Delete")
    expect_order(page, "R5", "R4", "R1", "R2", "R3")
    keys(page, "Control+z")
    expect_order(page, "R5", "R6", "R4", "R1", "R2", "R3")
    page.get_by_label("Filter the rules").fill("large")
    expect_order(page, "R4")
    page.reload()
    expect_order(page, "R4")


@pytest.mark.parametrize("name", ["rules", "scoring"])
def test_a_grid_says_that_it_is_checking_until_its_script_arrives(page, live_server, draft, name):
    held = []
    page.route("**/grid/grid.js", lambda route: held.append(route))
    page.goto(live_server.url + draft.url(name), wait_until="commit")
    expect(page.locator("#grid-tally")).to_have_text("Checking…")
    wait_for(lambda: page.title() and held)[0].continue_()
    expect(page.locator("#grid-tally")).to_contain_text("Nothing blocks")


def test_findings_appear_on_their_rows_and_open_in_the_simulator(page):
    type_in(page, "R4", "when:total", "-")
    expect(page.locator("#grid-tally")).to_contain_text("1 problem blocks publishing")
    expect(page.locator(".finding:visible")).to_have_count(0)
    cell(page, "R5", "name").focus()
    keys(page, "Alt+Enter")
    expect(page.get_by_role("heading", name="Findings on R5")).to_be_focused()
    expect(page.locator(".finding:visible")).to_contain_text("R4")
    keys(page, "Escape")
    expect(cell(page, "R5", "name")).to_be_focused()
    press(page, "1 finding on R5")
    follow(page, "Open the example")
    expect(page.locator("#explanation")).to_contain_text("Rule R4")


def test_a_gap_becomes_a_rule_and_a_conflict_can_be_marked_until_a_rule_changes(page, draft):
    page.locator("#grid-tally").click()
    gap = page.locator("#findings .finding", has_text="shipped")
    click(gap.get_by_role("button", name="Add a rule for this"))
    expect(cell(page, "R6", "when:status")).to_contain_text("shipped")
    type_in(page, "R4", "when:status", "-")
    row(page, "R4").locator(".mark").click()
    conflict = page.locator(".finding", has=page.get_by_label("Why R4 should win over R5"))
    conflict.get_by_role("textbox").fill("Large ones always go to staff")
    click(conflict.get_by_role("button", name="Mark as intended"))
    expect(page.locator("#findings")).to_contain_text("Large ones always go to staff")
    expect(conflict).to_have_count(0)
    page.locator("#grid-tally").click()
    type_in(page, "R4", "when:total", "> 400")
    expect(conflict).to_contain_text("lapsed")


def test_a_value_table_is_made_and_filled_in(page, draft):
    follow(page, "Values")
    press(page, "New constant or table")
    fill(page, label="Fee")
    page.get_by_role("group", name="It depends on").get_by_label("Status").check()
    press(page, "Save")
    press(page, "Add a row to Fee")
    type_in(page, "V1", "when:status", "paid")
    type_in(page, "V1", "value", "2.5")
    keys(page, "Control+Enter")
    type_in(page, "V2", "when:total", "> 100")
    expect(cell(page, "V1", "value")).to_have_text("2.50")
    assert document_of(draft)["tables"]["fee"]["rows"] == [
        {"id": "V1", "when": {"status": "paid"}, "value": 2.5},
        {"id": "V2", "when": {"total": {"gt": 100}}, "value": 0},
    ]
