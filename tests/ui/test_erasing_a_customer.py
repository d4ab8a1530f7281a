from playwright.sync_api import expect

from rules_app.examples import REFUND_DESK
from tests.processes import api
from tests.ui.pages import follow, press, sign_in


def test_an_administrator_sees_what_will_go_and_erases_it(install, new_page):
    install.output("load", REFUND_DESK.rulebook, "--agent", "desk", "--publish")
    key = install.output("key", "create", "--agent", "desk").split()[-1]
    url, _ = install.serve()
    password = install.output("user", "password", "admin").split()[-1]
    with api(url, "desk", key) as client:
        for customer, message in (("c1", "hello"), ("c2", "hello, I live with Nora Quist")):
            turn = {
                "conversation_id": f"of {customer}",
                "message": message,
                "context": {"customer_id": customer},
            }
            assert client.post("turns", json=turn).status_code == 200
    page = sign_in(new_page(), f"{url}/agents/desk/", "admin", password)
    follow(page, "Settings")
    follow(page, "Privacy")
    page.get_by_label("Customer's id").fill("c1")
    page.get_by_label("Other values").fill("Nora Quist")
    press(page, "Find what would go")
    expect(page.get_by_role("row", name="steps of other people's requests")).to_be_visible()
    press(page, "Erase for good")
    expect(page.locator("h3 .badge")).to_have_text("erased")
    expect(page.locator("main")).not_to_contain_text("Nora")
    assert install.count("Request") == 1
