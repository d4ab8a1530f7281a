import re

from playwright.sync_api import expect

from tests.processes import api
from tests.ui.pages import cell, click, follow, press, row, sign_in, type_in

REASON = "found a better price"


def simulate(page):
    follow(page, "Simulator")
    page.get_by_label("Intent", exact=True).select_option("cancel_pending_order")
    expect(page.locator('[name="field:reason"]')).to_be_visible()
    page.get_by_label("Read live state").check()
    expect(page.get_by_text("The state is")).to_be_hidden()
    expect(page.get_by_label("Read live state")).to_be_focused()
    for field, value in {"order_id": "#R1001", "reason": REASON, "customer_id": "nora_quill"}.items():
        page.locator(f'[name="field:{field}"]').fill(value)
    press(page, "Simulate")


def test_a_newcomer_changes_a_rule_simulates_publishes_calls_and_reads_the_trail(install, new_page):
    url, printed = install.serve("--examples")
    assert url in printed
    page = sign_in(new_page(), url, "admin", re.search(r"Password: (\S+)", printed)[1])
    follow(page, "Retail support")
    simulate(page)
    expect(page.locator("#explanation")).to_contain_text("Rule R23")

    press(page, "Edit in a new draft")
    type_in(page, "R22", "when:reason", f"no longer needed, ordered by mistake, {REASON}")
    simulate(page)
    expect(page.locator("#explanation")).to_contain_text("held until the customer confirms")
    expect(row(page, "R22")).to_have_class(re.compile("matched"))
    press(page, "Check and publish")
    expect(page.locator("#changes")).to_contain_text(REASON)
    press(page, "Publish")
    expect(page.locator(".banner")).to_contain_text("Live")

    follow(page, "Retail support")
    follow(page, "Settings")
    follow(page, "API keys")
    page.get_by_label("Name of the key").fill("support bot")
    press(page, "Create key")
    with api(url, "retail", page.locator("#secret").inner_text()) as gate:
        function = {
            "name": "cancel_pending_order",
            "arguments": f'{{"order_id": "#R1001", "reason": "{REASON}"}}',
        }
        call = {
            "conversation_id": "c-1",
            "context": {"customer_id": "nora_quill"},
            "tool_call": {"function": function},
        }
        request = f"requests/{gate.post('decisions', json=call).json()['request_id']}"
        assert gate.post(f"{request}/confirm", json={"answer": "yes"}).json()["status"] == "granted"
        gate.post(f"{request}/executions", json={"status": "succeeded", "result": {"receipt": "K-42"}})

    follow(page, "Audit trail")
    for menu, option in (("Agent", "Retail support"), ("Rule", "R22")):
        page.locator("summary", has_text=menu).click()
        click(page.get_by_role("link", name=option))
    click(page.locator("table.list tbody a").first)
    expect(page.get_by_role("region", name="Decision log")).to_contain_text("Retail support, version 2")
    expect(page.get_by_role("region", name="Execution log")).to_contain_text("K-42")
    expect(cell(page, "R22", "when:reason")).to_contain_text(f"{REASON} (hit)")
    expect(page.locator('th[data-column="when:reason"]')).to_contain_text(REASON)
