import re

from playwright.sync_api import expect

from tests.ui.pages import click, follow, press, row, sign_in


def test_a_refund_is_followed_from_its_timeline_to_an_incidents_report(
    live_server, new_page, gate, author, tmp_path
):
    for order in ("A1006", "A1001"):
        gate.say(f"please refund {order}", conversation=order)
        refund = gate.say("yes", conversation=order)
    page = sign_in(new_page(), f"{live_server.url}/audit/requests/{refund['request_id']}/", "ada")
    expect(page.locator("#hint")).to_contain_text("look first at the rule: everything went as rule R5")
    expect(row(page, "R5")).to_have_class(re.compile("matched"))
    follow(page, "Read the conversation")
    expect(page.locator("blockquote")).to_contain_text(["refund A1001", "Shall I", "yes", "is refunded"])

    follow(page, "Timeline")
    page.get_by_label("Title, if it is new").fill("Refunds that were too easy")
    press(page, "Add to the incident")
    click(page.locator("#requests a"))
    press(page, "Who else was affected")
    press(page, "Add these to an incident")
    page.get_by_label("Add to").select_option(index=1)
    press(page, "Add to the incident")
    expect(page.locator(".everyone")).to_contain_text("520.5")

    page.get_by_label("Where it went wrong").select_option("rule")
    page.get_by_label("What went wrong").fill("The limit was too high.")
    press(page, "Save")
    expect(page.locator("#summary")).to_contain_text("The rule. The limit was too high.")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    download.value.save_as(report := tmp_path / "report.html")

    reader, fetched = new_page(), []
    reader.on("request", lambda request: fetched.append(request.url))
    reader.goto(report.as_uri())
    expect(reader.locator("article")).to_contain_text(["Order A1006 is refunded", "Order A1001 is refunded"])
    assert fetched == [report.as_uri()]
