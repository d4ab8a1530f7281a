import re

from playwright.sync_api import expect

from rules_app.examples import traffic
from tests.processes import api
from tests.ui.pages import click, follow, press, row, sign_in, type_in

OWNER = traffic.shop_data()["orders"]["A2009"]["customer_id"]
APPROVAL = "Holds “Refund an order” for confirmation and approval"


def test_one_order_id_leads_to_the_change_everyone_affected_a_mended_draft_and_a_canary(install, new_page):
    url, printed = install.serve("--demo")
    page = sign_in(new_page(), url, "admin", re.search(r"Password: (\S+)", printed)[1])
    follow(page, "Audit trail")
    page.get_by_role("searchbox").fill(re.search(r"audit trail for (\w+)", printed)[1])
    press(page, "Search")
    click(page.locator("table.list tbody tr").get_by_role("link").first)
    expect(row(page, "R5")).to_have_class(re.compile("matched"))
    expect(page.get_by_role("region", name="Replay")).to_contain_text("Version 2 (live): reproduced")
    change = page.get_by_role("region", name="A rule change caused this decision")
    expect(change).to_contain_text(APPROVAL)
    expect(change).to_contain_text("By demo-author; approved by demo-reviewer")
    expect(change.locator("ins")).to_contain_text("5000")
    customer = page.locator("aside dt:text-is('Customer') + dd").inner_text()

    press(page, "Who else was affected")
    expect(page.locator("#backtest-results")).to_contain_text(re.compile(r"6 of \d+\s+requests since then"))
    expect(page.locator("table.sums")).to_contain_text(customer)

    press(page, "Fix it in a new draft")
    type_in(page, "R4", "when:total", "> 500")
    press(page, "Check and publish")
    press(page, "Run a backtest")
    expect(page.locator("#backtest-results")).to_contain_text(re.compile(r"6 of \d+\s+decisions\s+change"))
    expect(page.locator("#backtest-results tbody tr")).to_contain_text([APPROVAL])
    page.get_by_text("Or try it as a canary first").click()
    page.get_by_label("Share of conversations").fill("50")
    press(page, "Start the canary")
    expect(page.get_by_role("region", name="Canary")).to_contain_text("Version 3 decides 50%")

    key = install.output("key", "create", "--agent", "demo-desk").split()[-1]
    call = {"intent": "refund", "entities": {"order_id": "A2009"}, "context": {"customer_id": OWNER}}
    other_process, _ = install.serve()
    with api(other_process, "demo-desk", key) as gate:
        answers = [gate.post("decisions", json=call | {"conversation_id": f"c{n}"}) for n in range(30)]
        rules = [answer.json()["decision"]["rule"] for answer in answers]
        assert set(rules) == {"R4", "R5"}
        counts = page.locator("#canary-figures tbody tr").first.get_by_role("link")
        expect(counts).to_have_text([str(rules.count("R5")), str(rules.count("R4"))])
        press(page, "Promote to live")
        expect(page.locator("#notices")).to_contain_text("Version 3 is live.")

        press(page, "Pause")
        expect(page.get_by_role("link", name="Paused: all effects")).to_be_visible()
        paused = gate.post("decisions", json=call | {"conversation_id": "c"}).json()["decision"]
        assert (paused["rule"], paused["reason"]) == ("R4", "paused")
