"""A support lead builds a returns policy from menus and cells, and never types an expression."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from rules_app.models import Agent
from tests.agents import Gate, person
from tests.ui.pages import add, cell, choose, click, fill, follow, press, row, sign_in, start, type_in

DAYS_AGO = {"A1001": 13.9, "A1002": 14.1, "A1003": 59, "A1004": 1, "A1005": 1, "A1006": 61}


def save(page, sentence):
    expect(page.locator(".read-back .sentence")).to_have_text(sentence)
    press(page, "Save")
    expect(page.locator("#notices")).to_contain_text("Saved")


def work_out(page, label, *choices):
    start(page, "field")
    fill(page, label=label, source="state")
    choose(page, *choices)


def add_the_lookup_from_the_field_that_needs_it(page):
    work_out(page, "Days since delivery")
    follow(page, "Add a lookup")
    fill(page, key="order", connection="shop", get="/orders/{order_id}")
    press(page, "Save")
    page.locator('.sample [name="field:order_id"]').fill("A1001")
    press(page, "Fetch an answer")
    follow(page, "Back to the form that you were filling in")
    expect(page.locator("#id_label")).to_have_value("Days since delivery")
    choose(page, "Kind of fact: Time since or until", "Time: the order", "Time: part 1: delivered at")
    expect(page.locator("#id_type")).to_have_value("number")
    save(page, "The number of days since the order’s delivered at.")
    follow(page, "Lookups")
    follow(page, "Order")
    click(page.get_by_role("link", name="total: 20.5"))
    expect(page.locator(".read-back")).to_contain_text("On the sample it is 20.5")
    save(page, "The order’s total.")


def add_the_window_for_each_membership(page):
    follow(page, "Values")
    press(page, "New constant or table")
    fill(page, label="Return window", type="integer")
    page.get_by_label("Membership").check()
    press(page, "Save")
    for number, (membership, days) in enumerate([("gold", "60"), ("regular", "14")], 1):
        press(page, "Add row")
        type_in(page, f"V{number}", "when:membership", membership)
        type_in(page, f"V{number}", "value", days)
    work_out(page, "In time", "Kind of fact: Compare two values", "Condition 1: Days since delivery")
    choose(page, "Condition 1: test: is at most", "Condition 1: compared with: Return window")
    save(page, "Days since delivery is at most Return window.")


def add_the_refund_and_its_limit(page):
    start(page, "action")
    fill(page, name="Refund it", level="reversible")
    page.get_by_label("Sends: Order id").check()
    page.get_by_label("Sends: Total").check()
    choose(page, "Kind of check: Compare two values", "Condition 1: the order")
    choose(page, "Condition 1: part 1: refunded", "Condition 1: test: is no")
    save(page, "The order’s refunded is no.")
    work_out(page, "Recent refunds", "Kind of fact: How often, or how much, the customer had an action")
    choose(page, "Action: Refund it")
    page.get_by_label("The number of days").fill("90")
    press(page, "Save")  # At once, before the menus have answered.
    expect(page.locator("main")).to_contain_text("this customer had “Refund it” in the last 90 days")


def write_the_rules(page):
    follow(page, "Rules")
    rules = [
        ("in_time", "false", "Refuse"),
        ("recent_refunds", ">= 2", "Hand"),
        ("total", "> 0", "Refund it"),
    ]
    for number, (field, text, action) in enumerate(rules, 1):
        press(page, "Add rule")
        expect(row(page, f"R{number}")).to_be_visible()
        type_in(page, f"R{number}", f"when:{field}", text)
        cell(page, f"R{number}", "action").click()
        page.get_by_role("option", name=action).click()
        expect(cell(page, f"R{number}", "action")).to_contain_text(action)


def test_a_lookup_a_window_a_limit_and_a_value_table_need_no_expression(
    live_server, new_page, shop_server, shop
):
    for order, days in DAYS_AGO.items():
        shop.data["orders"][order]["delivered_at"] = (datetime.now(UTC) - timedelta(days)).isoformat()
    person("root", is_superuser=True)
    page = sign_in(new_page(), live_server.url, "root")
    add(page, "connection", name="shop", base_url=shop_server.url)
    page.goto(live_server.url)
    press(page, "New agent")
    fill(page, name="Returns")
    press(page, "Create agent")
    add(page, "field", label="Order id")
    add(page, "field", label="Membership", source="context", type="enum", values="regular\ngold")
    start(page, "field")
    fill(page, label="Customer id", source="context")
    page.get_by_label("Identifies the customer").check()
    press(page, "Save")
    add_the_lookup_from_the_field_that_needs_it(page)
    add_the_window_for_each_membership(page)
    add_the_refund_and_its_limit(page)
    write_the_rules(page)
    press(page, "Check and publish")
    press(page, "Publish")
    expect(page.locator(".banner")).to_contain_text("Live")

    gate = Gate(Agent.objects.get(slug="returns"))

    def refund(order, membership, customer, outcome="succeeded"):
        context = {"customer_id": customer, "membership": membership}
        answer = gate.refund(order, context=context, conversation=f"{customer} {order}")
        if answer["status"] == "granted":
            gate.report(answer, outcome)
        return answer["decision"]["reason"]

    assert refund("A1002", "regular", "ann") == refund("A1006", "gold", "bo") == "refused"
    assert refund("A1005", "regular", "ann") == "precheck_failed"
    assert refund("A1001", "gold", "bo", "failed") == "matched"
    assert refund("A1002", "gold", "bo") == refund("A1003", "gold", "bo") == "matched"
    assert refund("A1004", "gold", "bo") == "handed_off"
    assert refund("A1001", "regular", "ann") == "matched"
