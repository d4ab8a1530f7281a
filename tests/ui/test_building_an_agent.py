from playwright.sync_api import expect

from rules_app.models import Agent
from tests.agents import Gate, person
from tests.ui.pages import add, cell, choose, fill, follow, press, sign_in, start, type_in


def test_an_agent_is_built_from_nothing_in_the_browser(live_server, new_page, shop_server):
    person("root", is_superuser=True)
    page = sign_in(new_page(), live_server.url, "root")
    add(page, "connection", name="shop", base_url=shop_server.url)
    follow(page, "Home")
    press(page, "New agent")
    fill(page, name="Small refunds")
    press(page, "Create agent")
    expect(page.get_by_text("There is no rule yet")).to_be_visible()

    add(page, "intent", key="refund")
    add(page, "field", key="order_id")
    add(page, "lookup", key="order", connection="shop", get="/orders/{order_id}")
    start(page, "field")
    fill(page, key="total", type="number", source="state")
    choose(page, "Kind of fact: An expression, written in CEL")
    fill(page, expr="ordr.total")
    expect(page.locator(".read-back")).to_contain_text("did you mean order")
    fill(page, expr="ord")
    page.locator("#completion li", has_text="Lookup").click()
    page.keyboard.type(".total")
    expect(page.locator(".read-back")).to_contain_text("The order’s total.")
    page.get_by_text("Try it on other values").click()
    page.locator('#try [name="field:order_id"]').fill("A1001")
    page.locator('#try [name="lookup:order"]').fill("total: 12.30")
    expect(page.locator("#tried")).to_contain_text("The result is 12.30")
    press(page, "Save")
    start(page, "action")
    fill(page, key="ACT_REFUND", name="Refund it", level="irreversible")
    choose(page, "Kind of check: An expression, written in CEL")
    fill(page, **{"rows-0-expr": "!order.refunded"})
    page.get_by_label("Sends: Order id").check()
    press(page, "Save")

    follow(page, "Rules")
    press(page, "Add rule")
    type_in(page, "R1", "when:total", "<= 100")
    cell(page, "R1", "action").click()
    page.get_by_role("option", name="Refund it").click()
    expect(cell(page, "R1", "confirm")).to_have_text("always")
    press(page, "Check and publish")
    press(page, "Publish")
    expect(page.locator(".banner")).to_contain_text("Live")

    gate = Gate(Agent.objects.get(slug="small-refunds"))
    reasons = [gate.refund(order)["decision"]["reason"] for order in ("A1001", "A1002", "A1005")]
    assert reasons == ["matched", "no_match", "precheck_failed"]
