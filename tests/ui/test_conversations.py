import re

from playwright.sync_api import expect

from tests.agents import run_jobs
from tests.processes import api
from tests.ui.pages import click, follow, press, row, sign_in

RETURNS = {
    "SO1004": ["你好，我想退货", "订单号是SO1004", "好的"],
    "SO1007": ["Hello, I'd like to return something", "It's SO1007", "Yes, please"],
}
QUESTIONS = {
    "SO1004": ["请问订单号是多少", "确认退回订单 SO1004"],
    "SO1007": ["What is the order number?", "Shall I return order SO1007"],
}


def chat(page, message):
    turns = page.locator(".turn").count()
    page.get_by_label("The customer's message").fill(message)
    page.keyboard.press("Enter")
    expect(page.locator(".turn")).to_have_count(turns + 1)
    expect(page.get_by_label("The customer's message")).to_have_value("")
    return page.locator(".turn").last


def test_with_no_key_an_order_is_returned_in_chinese_and_in_english(install, new_page):
    url, printed = install.serve("--examples")
    key = install.output("key", "create", "--agent", "order-assistant").strip()
    page = sign_in(new_page(), url, "admin", re.search(r"Password: (\S+)", printed)[1])
    for order, messages in RETURNS.items():
        page.goto(f"{url}/agents/order-assistant/v/1/chat/")
        for message, shown in zip(messages, (*QUESTIONS[order], "[sample return id]"), strict=True):
            expect(chat(page, message)).to_contain_text(shown)
        expect(page.locator(".trace:visible")).to_contain_text("was not run")
        page.locator(".turn").nth(1).click()
        expect(page.locator(".trace:visible")).to_contain_text("is held until the customer confirms")

        with api(url, "order-assistant", key) as gate:
            body = {"conversation_id": order, "context": {"customer_id": "lin"}}
            answers = [gate.post("turns", json=body | {"message": message}).json() for message in messages]
        assert [answer["status"] for answer in answers] == ["asked", "awaiting_confirmation", "succeeded"]

        follow(page, "Audit trail")
        click(page.locator("tr", has_text=order).filter(has_text="succeeded").get_by_role("link").first)
        expect(page.get_by_role("region", name="Decision log")).to_contain_text(messages[1])
        for text in (messages[2], f"POST /orders/{order}/return", "HTTP 200", answers[2]["reply"]):
            expect(page.get_by_role("region", name="Execution log")).to_contain_text(text)
        expect(row(page, "R09")).to_have_class(re.compile("matched"))


def test_a_conversation_is_compared_and_saved_and_an_evaluation_teaches(live_server, new_page, draft):
    page = sign_in(new_page(), live_server.url + draft.url("chat"), "ada")
    page.get_by_label("Side by side with").select_option("1")
    page.get_by_role("button", name="I want a refund, A1001").click()
    expect(page.locator(".trace")).to_contain_text("No rule matches")
    page.get_by_text("Change the customer").click()
    page.get_by_label("Status", exact=True).select_option("paid")
    expect(chat(page, "please refund A1001").locator(".side")).to_contain_text(["Shall I refund 20"] * 2)
    page.get_by_role("button", name="Yes", exact=True).click()
    expect(page.locator(".turn").last).to_contain_text("Order A1001 is refunded.")
    page.get_by_label("Name of the scenario").fill("A plain refund")
    press(page, "Save as a scenario")
    expect(page.locator("#saved")).to_contain_text("Saved the scenario")

    follow(page, "Tests")
    follow(page, "Evaluations")
    page.get_by_label("Labelled messages").fill("I demand reimbursement, refund\nwhere is my parcel, track")
    press(page, "Start")
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.locator("#results")).to_contain_text("50.0% below 90%")
    press(page, "Add as an example")
    expect(page.locator("#results")).to_contain_text("now an example")
