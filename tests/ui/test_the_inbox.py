import re

import pytest
from playwright.sync_api import expect

from rules_app.models import Job
from rules_app.models.adviser import Example, Lesson
from rules_app.worker.runner import run_job
from tests.agents import person, run_jobs
from tests.oversight.inbox.steps import approvals_on_record, approve, large_refund, page_of, reject
from tests.processes import api
from tests.ui.pages import follow, press, sign_in

PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def ann(desk):
    return person("ann", desk, "approver")


@pytest.fixture
def bob(desk):
    return person("bob", desk, "approver")


def fits(page):
    return page.evaluate("() => document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def explanation(page):
    return page.get_by_label("Explanation")


def test_on_a_phone_a_large_refund_is_approved_against_the_advice_and_runs_once(
    live_server, new_page, gate, shop, ann, bob
):
    reject(large_refund(gate, conversation="earlier"), bob, "No fault was described.")
    gate.say("Please refund A1002, it arrived broken")
    held = gate.say("Yes, please")
    run_jobs()

    page = sign_in(new_page(**PHONE), live_server.url, "ann")
    page.get_by_role("link", name="Inbox 1 waiting").tap()
    expect(page.locator(".rows a")).to_have_count(1)
    assert fits(page)
    assert page.locator("header.top").bounding_box()["height"] < 100
    page.get_by_role("link", name="Refund an order").tap()
    expect(page.get_by_role("region", name="What will run")).to_contain_text("800")
    expect(page.get_by_role("region", name="Their words")).to_contain_text(
        re.compile("broken.*Yes, please", re.S)
    )
    expect(page.get_by_role("region", name="Live facts")).to_contain_text("delivered")
    expect(page.get_by_role("region", name="The adviser")).to_contain_text("recommends reject")
    expect(explanation(page)).not_to_be_empty()
    assert fits(page)

    press(page, "Approve")
    expect(page.locator("#prompt")).to_contain_text("Say why you disagree")
    page.keyboard.type("It arrived broken.")
    press(page, "Approve")
    expect(page.locator("#notices")).to_contain_text("You approved “Refund an order”, and it is done.")
    run_jobs()
    assert [effect.params for effect in shop.effects] == [{"order_id": "A1002", "total": 800}]
    assert Example.objects.get(request_id=held["request_id"]).path == "overruled"

    follow(page, "Closed")
    page.locator(".rows a").first.tap()
    follow(page, "Timeline")
    for step in (
        "it arrived broken",
        "Yes, please",
        "ann approved it",
        "The approver overruled it",
        "HTTP 200",
    ):
        expect(page.locator("main")).to_contain_text(step)
    expect(
        page.get_by_role("region", name="Execution log").get_by_role("listitem").filter(has_text="HTTP 200")
    ).to_have_count(1)


def test_very_long_words_leave_an_approvers_pages_fit_for_a_phone(live_server, new_page, gate, ann):
    said = [{"role": "user", "content": "A1002 " + "W" * 500 + " and more\n" * 200}]
    reject(large_refund(gate, messages=said), ann, "Q" * 500)
    example = Example.objects.get()
    Lesson.objects.create(agent=example.agent, example=example, text="Q" * 500)
    held = large_refund(gate, messages=said)
    page = sign_in(new_page(**PHONE), live_server.url, "ann")
    adviser = "/agents/desk/adviser/"
    for path in ("/", page_of(held), f"{adviser}lessons/", f"{adviser}examples/{example.pk}/"):
        page.goto(live_server.url + path)
        expect(page.get_by_text("Asking the adviser")).to_have_count(0)
        assert fits(page), path
        assert page.evaluate("() => document.documentElement.scrollHeight") < 3000, path


def test_no_stray_typing_approves_and_a_chosen_answer_is_sent_by_ctrl_enter(live_server, new_page, gate, ann):
    first, second = large_refund(gate), large_refund(gate)
    page = sign_in(new_page(), f"{live_server.url}/inbox/", "ann")
    for key in ("j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile(first["request_id"]))
    expect(page.get_by_role("button", name="Approve")).to_be_enabled()
    for key in ("Control+Enter", "a", "Enter", "a", "Space", "a", "a", "n", "Control+Enter"):
        page.keyboard.press(key)
    expect(page.locator("#prompt")).to_contain_text("Choose first")
    assert approvals_on_record(first) == []

    page.keyboard.press("a")
    page.keyboard.press("Control+Enter")
    expect(page).to_have_url(re.compile(second["request_id"]))
    expect(page.get_by_role("button", name="Reject")).to_be_enabled()
    page.keyboard.press("Control+Enter")
    page.keyboard.type("rAsked twice.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#queue")).to_contain_text("Nothing is waiting for you")
    verdicts = [
        (step["verdict"], step["explanation"]) for one in (first, second) for step in approvals_on_record(one)
    ]
    assert verdicts == [("approved", ""), ("rejected", "Asked twice.")]


def test_the_queue_updates_by_itself_and_keeps_its_focus(live_server, new_page, gate, ann, bob):
    first, second = large_refund(gate), large_refund(gate)
    page = sign_in(new_page(), f"{live_server.url}/agents/desk/inbox/", "ann")
    page.locator(f"#row-{second['request_id']}").focus()
    third = large_refund(gate)
    expect(page.locator(".rows a")).to_have_count(3)
    expect(page.locator(f"#row-{second['request_id']}")).to_be_focused()
    expect(page.locator("#inbox-here")).to_contain_text("3")
    approve(first, bob)
    approve(second, bob)
    expect(page.locator(f"#row-{third['request_id']}")).to_be_focused()


def test_late_advice_and_a_colleagues_verdict_leave_what_was_typed(
    live_server, new_page, gate, shop, ann, bob
):
    approve(large_refund(gate), bob)
    held = large_refund(gate)
    typing, reading = (sign_in(new_page(), live_server.url + page_of(held), "ann") for _ in range(2))
    expect(typing.locator("#advice")).to_contain_text("You need not wait")
    explanation(typing).fill("My own reason")
    typing.keyboard.press("Escape")
    run_job(Job.objects.get(kind="advise", subject=held["request_id"]).pk)
    expect(typing.locator("#advice")).to_contain_text("recommends approve")
    expect(explanation(reading)).to_have_value(re.compile("was approved"))
    expect(explanation(typing)).to_have_value("My own reason")

    shop.data["orders"]["A1002"]["refunded"] = True
    press(typing, "Read again")
    expect(typing.get_by_role("region", name="Your verdict")).to_contain_text("already been refunded")

    reject(held, bob)
    expect(typing.locator("#standing")).to_contain_text("bob rejected it")
    expect(typing.get_by_role("button", name="Approve")).to_be_disabled()
    expect(explanation(typing)).to_have_value("My own reason")


def test_an_expense_sent_by_form_and_one_that_waited_through_a_restart(install, new_page):
    url, printed = install.serve("--examples")
    password = re.search(r"Password: (\S+)", printed)[1]
    key = install.output("key", "create", "--agent", "expenses").strip()
    fields = {"category": "travel", "amount": 84, "receipt": True}
    with api(url, "expenses", key) as gate:
        held = gate.post(
            "requests", json={"text": "A train", "fields": fields, "context": {"employee": "sam"}}
        ).json()
    install.kill(install.processes[0])
    url, _ = install.serve("--examples")
    with api(url, "expenses", key) as gate:
        assert gate.get(f"requests/{held['request_id']}").json()["expires_at"] == held["expires_at"]

    page = sign_in(new_page(**PHONE), url, "admin", password)
    follow(page, "My requests")
    press(page, "New request to Expenses")
    page.get_by_label("What do you need").fill("I paid for a training course")
    page.get_by_label("Amount").fill("300")
    press(page, "Send the request")
    expect(page.get_by_text("Do you have the receipt?")).to_be_visible()
    page.get_by_label("Receipt").select_option("yes")
    press(page, "Send the request")
    expect(page.locator("#outcome")).to_contain_text("waiting for approval")

    page.get_by_role("link", name="Inbox 1 waiting").tap()
    page.locator(".rows a", has_text="sam").tap()
    press(page, "Approve")
    expect(page.locator("#notices")).to_contain_text("and it is done")
