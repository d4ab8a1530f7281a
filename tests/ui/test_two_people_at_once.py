import pytest
from playwright.sync_api import expect

from rules_app.authoring.review.services import submit
from tests.agents import document_of, person, rule_in
from tests.authoring.editor.test_pasting_our_own_rows import copied, downloaded
from tests.authoring.versions.steps import change
from tests.ui.pages import cell, choose, fill, press, row, sign_in, type_in


@pytest.fixture
def opens(live_server, new_page, desk, author):
    person("bob", desk, "author")
    return lambda username, path: sign_in(new_page(), live_server.url + path, username)


def test_two_authors_save_one_action_and_settle_their_one_clash(opens, draft):
    url = draft.url("entry", "actions", draft.entries.get(name="ACT_REFUND").pk)
    ada, bob = opens("ada", url), opens("bob", url)
    press(ada, "Add a precheck")
    choose(ada.locator(".repeated").last, "Kind of check: An expression, written in CEL")
    ada.get_by_label("Must be true").last.fill("total < 900")
    ada.get_by_label("Otherwise, tell the customer").last.fill("That is too much.")
    fill(ada, name="Pay back")
    press(ada, "Save")
    fill(bob, name="Refund it", description="Agreed with finance")
    press(bob, "Save")
    expect(bob.locator(".clash .value")).to_have_text(["Refund it", "Pay back", "Refund an order"])
    bob.get_by_label("Theirs").check()
    press(bob, "Save")
    action = document_of(draft)["actions"]["ACT_REFUND"]
    assert (action["name"], action["description"]) == ("Pay back", "Agreed with finance")
    assert action["prechecks"][-1] == {"expr": "total < 900", "message": "That is too much."}


def test_two_authors_type_paste_and_undo_in_one_rule(opens, draft, author):
    row = downloaded(draft, author)["R4"] | {"total": "> 800"}
    ada, bob = opens("ada", draft.url("rules")), opens("bob", draft.url("rules"))
    type_in(bob, "R4", "when:total", "> 600")
    cell(ada, "R4", "id").focus()
    ada.evaluate(
        """text => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }""",
        copied(row),
    )
    expect(ada.locator(".clash .value")).to_have_text(["> 800", "> 600"])
    ada.get_by_role("radio", name="Pasted").check()
    press(ada, "Paste")
    expect(cell(ada, "R4", "when:total")).to_have_attribute("data-text", "> 800")
    type_in(bob, "R4", "name", "Large")
    expect(cell(bob, "R4", "when:total")).to_have_attribute("data-text", "> 800")
    press(ada, "Undo")
    expect(cell(ada, "R4", "when:total")).to_have_attribute("data-text", "> 600")
    assert rule_in(draft, "R4").data["name"] == "Large"
    ada.get_by_role("button", name="Add rule").dblclick()
    expect(ada.locator("#grid-status")).to_have_text("Added rule R6.")
    press(ada, "Undo")
    expect(ada.locator("#grid-status")).to_have_text("Undid: Added rule R6.")


def test_approve_keeps_a_half_written_comment_and_a_refusal_keeps_a_reason(opens, draft, author, reviewer):
    submit(version=draft, user=author, note="")
    rex = opens("rex", draft.url("review"))
    rex.get_by_label("Comment", exact=True).fill("One thing:\nthe limit")
    rex.get_by_label("On the rule").fill("R44")
    press(rex, "Add comment")
    expect(rex.locator("#notices")).to_contain_text("no rule R44")
    rex.get_by_label("On the rule").fill("")
    rex.get_by_label("What should change").fill("Perhaps R4")
    press(rex, "Approve")
    expect(rex.locator(".banner")).to_contain_text("Approved by rex")
    expect(rex.get_by_label("Comment", exact=True)).to_have_value("One thing:\nthe limit")
    press(rex, "Add comment")
    expect(rex.get_by_label("Comment", exact=True)).to_have_value("")
    press(opens("ada", draft.url("review")), "Publish")
    press(rex, "Send back")
    expect(rex.locator(".unsent")).to_contain_text("“What should change” was not sent:Perhaps R4")
    assert "Perhaps" not in rex.evaluate("JSON.stringify(sessionStorage)")


def test_a_scenario_is_saved_as_its_inputs_show_it(opens, draft):
    ada = opens("ada", draft.url("simulator"))
    ada.goto(ada.url + "?scenario=1")
    name, before = ada.get_by_label("Name of the scenario"), document_of(draft)["scenarios"]
    name.fill("Mine")
    press(ada, "Save as a scenario")
    expect(ada.locator("#saved")).to_contain_text("Saved the scenario")
    ada.get_by_label("Order id", exact=True).fill("A1009")
    press(ada, "Save as a scenario")
    expect(ada.locator("#saved")).to_contain_text("An input has changed")
    press(ada, "Simulate")
    expect(ada.locator("#saved")).to_be_empty()
    press(ada, "Save as a scenario")
    expect(ada.locator("#saved")).to_contain_text("already a scenario called “Mine”")
    press(ada, "Replace it")
    expect(ada.locator("#saved")).to_contain_text("Saved the scenario")
    *others, mine = document_of(draft)["scenarios"]
    assert (others, mine["given"]["entities"]["order_id"]) == (before, "A1009")


def test_without_scripts_a_double_click_and_a_reload_make_one_key(live_server, new_page, desk):
    person("boss", is_superuser=True)
    page = sign_in(new_page(java_script_enabled=False), f"{live_server.url}/agents/desk/keys/", "boss")
    fill(page, name="app")
    page.get_by_role("button", name="Create key").dblclick(delay=20)
    expect(page.locator("#secret")).to_contain_text("ilk_")
    page.reload()
    assert desk.keys.count() == 1
    fill(page, name="app")
    press(page, "Create key")
    assert desk.keys.count() == 2


def test_a_findings_reason_outlives_an_edit_of_the_grid(opens, draft, author):
    change(draft, author, "R4", "when:status", "-")
    ada = opens("ada", draft.url("rules"))
    row(ada, "R4").locator(".mark").click()
    reason = ada.get_by_label("Why R4 should win over R5")
    reason.fill("Large ones need staff")
    type_in(ada, "R1", "name", "Unknown order")
    press(ada, "Undo")
    expect(cell(ada, "R1", "name")).to_have_attribute("data-text", "No such order")
    expect(reason).to_have_value("Large ones need staff")
