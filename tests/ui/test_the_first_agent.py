"""docs/first-agent.md, step by step, with its own shell commands."""

import json
import os
import re
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.processes import INTERLOCK
from tests.ui.pages import add, cell, choose, click, fill, follow, press, row, sign_in, start, type_in

PAGE = (Path(__file__).parents[2] / "docs/first-agent.md").read_text()
_, SHOP, *CALLS = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def shop_url(tmp_path):
    subprocess.run(["sh", "-ec", SHOP.partition("python3")[0]], cwd=tmp_path, check=True)
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path / "shop")
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def describe_the_work(page):
    add(page, "intent", key="refund")
    add(page, "field", key="order_id")
    start(page, "field")
    fill(page, key="customer_id", source="context")
    page.locator("#id_subject").check()
    press(page, "Save")
    add(page, "lookup", key="order", connection="my-shop", get="/orders/{order_id}")
    page.locator('.sample [name="field:order_id"]').fill("A1")
    press(page, "Fetch an answer")
    click(page.get_by_role("link", name="total: 40"))
    press(page, "Save")
    press(page, "New field")
    fill(page, label="Own order", source="state")
    choose(
        page, "Kind of fact: Compare two values", "Condition 1: the order", "Condition 1: part 1: customer"
    )
    choose(page, "Condition 1: compared with: Customer id")
    press(page, "Save")
    start(page, "action")
    fill(page, key="ACT_REFUND", level="irreversible")
    page.get_by_label("Confirmation", exact=True).fill("Shall I refund {total} for order {order_id}?")
    for name in ("Order id", "Total"):
        page.get_by_label(f"Sends: {name}").check()
    press(page, "Save")


def write_the_rules(page):
    follow(page, "Rules")
    columns = ["when:intent", "when:own_order", "when:total", "action"]
    rules = re.findall(r"^\| (R\d) \|(.*)\|$", PAGE, re.MULTILINE)
    for rule, _ in rules:
        press(page, "Add rule")
        expect(row(page, rule)).to_be_visible()
    for rule, cells in rules:
        for column, text in zip(columns, cells.split("|"), strict=True):
            if text := text.strip(" `"):
                type_in(page, rule, column, text)
    expect(cell(page, "R1", "confirm")).to_have_text("always")


def simulate(page, order):
    page.get_by_label("Order id", exact=True).fill(order)
    page.get_by_label("Customer id", exact=True).fill("ada")
    press(page, "Simulate")


def test_the_tutorial_leads_from_nothing_to_a_gated_call_in_the_trail(install, new_page, shop_url):
    url, printed = install.serve()
    page = sign_in(new_page(), url, "admin", re.search(r"Password: (\S+)", printed)[1])
    add(page, "connection", name="my-shop", base_url=shop_url)
    follow(page, "Home")
    press(page, "New agent")
    fill(page, name="Small refunds")
    press(page, "Create agent")
    describe_the_work(page)
    write_the_rules(page)

    follow(page, "Simulator")
    page.get_by_label("Read live state").check()
    expect(page.get_by_label("Total", exact=True)).to_be_hidden()
    simulate(page, "A1")
    expect(page.locator("#explanation")).to_contain_text("held until the customer confirms")
    simulate(page, "A2")
    expect(row(page, "R2")).to_have_class(re.compile("matched"))
    press(page, "Check and publish")
    press(page, "Publish")
    expect(page.locator(".banner")).to_contain_text("Live")

    script = "".join(CALLS).replace("http://127.0.0.1:8000", url)
    path = f"{Path(INTERLOCK).parent}{os.pathsep}{os.environ['PATH']}"
    shell = install.environment | {"PATH": path, "no_proxy": "127.0.0.1"}
    lines = subprocess.check_output(["sh", "-ec", script], env=shell, text=True).splitlines()
    answers = [json.loads(line) for line in lines]
    assert [answer["status"] for answer in answers] == ["awaiting_confirmation", "granted", "succeeded"]
    assert answers[0]["reply"] == "Shall I refund 40 for order A1?"
    assert answers[0]["decision"]["params"] == {"order_id": "A1", "total": 40}

    follow(page, "Audit trail")
    page.get_by_role("searchbox").fill("A1")
    page.keyboard.press("Enter")
    click(page.locator(f"a[href*='{answers[0]['request_id']}']").first)
    expect(page.locator("main")).to_contain_text("K-42")
    expect(row(page, "R1")).to_have_class(re.compile("matched"))
