"""The main job with no mouse. Wherever Tab stops, the focus must show."""

from playwright.sync_api import expect

from tests.agents import PASSWORD, Gate, person
from tests.ui.pages import cell

MOST_TABS = 100
FOCUS = """target => {
  const focused = document.activeElement, style = getComputedStyle(focused);
  const ringed = style.outlineStyle !== "none" || focused.matches("body, input, select, textarea");
  const box = focused.getBoundingClientRect();
  return [focused === target, ringed && box.width > 1 && box.top < innerHeight ? null : focused.outerHTML];
}"""


def tab_to(page, target):
    page.wait_for_load_state()
    for _ in range(MOST_TABS):
        arrived, unseen = target.evaluate(FOCUS)
        assert unseen is None
        if arrived:
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")


def open_by(page, role, name):
    tab_to(page, page.get_by_role(role, name=name).first)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def write_in(page, label, text):
    tab_to(page, page.get_by_label(label, exact=True))
    page.keyboard.type(text)


def signed_in_as(page, url, username):
    page.goto(url)
    write_in(page, "Username", username)
    write_in(page, "Password", PASSWORD)
    open_by(page, "button", "Sign in")
    return page


def test_a_rule_is_edited_simulated_reviewed_and_published_and_a_request_approved(
    live_server, new_page, desk, author
):
    person("rex", desk, "reviewer", "approver")
    ada = signed_in_as(new_page(), live_server.url, "ada")
    open_by(ada, "link", "Refund desk")
    open_by(ada, "button", "Edit in a new draft")
    expect(ada.locator("#grid-tally")).to_contain_text("publishing")
    tab_to(ada, cell(ada, "R1", "id"))
    for key in ["ArrowDown"] * 3 + ["End"] + ["ArrowLeft"] * 5:
        ada.keyboard.press(key)
    expect(cell(ada, "R4", "when:total")).to_be_focused()
    ada.keyboard.type("> 10\n")
    expect(ada.locator("#grid-status")).to_have_text("Saved rule R4.")

    open_by(ada, "link", "Simulator")
    tab_to(ada, ada.get_by_label("Set the state by hand"))
    ada.keyboard.press("ArrowDown")
    expect(ada.get_by_text("The state is")).to_be_hidden()
    write_in(ada, "Order id", "A1001")
    write_in(ada, "Customer", "c1\n")
    expect(ada.locator("#explanation")).to_contain_text("then staff approve")
    open_by(ada, "button", "Check and send for review")
    write_in(ada, "What changed, and why", "Staff see nearly every refund.")
    open_by(ada, "button", "Send for review")

    rex = signed_in_as(new_page(), live_server.url, "rex")
    open_by(rex, "link", "Version 2, from ada")
    open_by(rex, "button", "Approve")
    open_by(rex, "button", "Publish")
    expect(rex.locator(".banner")).to_contain_text("Live")

    gate = Gate(desk)
    held = gate.confirm(gate.refund("A1001"))
    open_by(rex, "link", "Inbox")
    open_by(rex, "link", "Refund an order")
    expect(rex.get_by_role("heading", name="Live facts")).to_be_visible()
    open_by(rex, "button", "Approve")
    assert gate.get(held)["status"] == "ready"
