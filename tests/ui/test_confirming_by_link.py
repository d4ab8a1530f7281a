from playwright.sync_api import expect

from tests.agents import person
from tests.ui.pages import press, sign_in


def test_a_person_signs_in_and_confirms_on_a_phone(live_server, new_page, gate, desk):
    person("pat", desk, "approver")
    held = gate.refund()
    path = gate.ok(f"requests/{held['request_id']}/link", {})["url"].removeprefix("http://testserver")
    page = sign_in(new_page(viewport={"width": 375, "height": 667}), live_server.url + path, "pat")
    expect(page.get_by_role("blockquote")).to_have_text(held["reply"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    press(page, "Yes, go ahead")
    expect(page.get_by_role("heading", name="Confirmed")).to_be_visible()
    assert gate.claim(held)["status"] == "granted"
