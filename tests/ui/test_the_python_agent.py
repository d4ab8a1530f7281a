"""docs/python-agent.md, step by step, with its own commands, rules and conversation."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.manual.pages import ROOT, blocks_of
from tests.processes import INTERLOCK
from tests.ui.pages import add, cell, choose, click, fill, follow, press, row, sign_in, start, type_in

PAGE = (ROOT / "docs/python-agent.md").read_text()
COLUMNS = ["when:intent", "when:own_order", "when:status", "when:total", "action", "approval", "content"]


def table(first):
    found = re.findall(rf"^\| ({first}) \|(.*)\|$", PAGE, re.MULTILINE)
    return {name: [text.strip(" `") for text in cells.split("|")] for name, cells in found}


def quoted(after):
    return re.search(rf"{after} `([^`]+)`", PAGE)[1]


@pytest.fixture
def console(install):
    return install.serve()


@pytest.fixture
def talk(install, console, tmp_path):
    """Each call types the page's next piece of conversation, and checks the agent's answers."""
    (script,), pieces = blocks_of("python-agent.md", "sh"), iter(blocks_of("python-agent.md", "text"))
    script = script.replace("http://127.0.0.1:8000", console[0]).replace("docs/", f"{ROOT}/docs/")
    path = f"{Path(INTERLOCK).parent}{os.pathsep}{os.environ['PATH']}"
    shell = install.environment | {"PATH": path, "no_proxy": "127.0.0.1", "PYTHONUNBUFFERED": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["sh", "-ec", script], env=shell, cwd=tmp_path, **pipes) as agent:
        answers = (line.removeprefix("You: ") for line in agent.stdout if "Agent: " in line)

        def next_piece():
            for typed, answer in re.findall(r"You: (.*)\n(.*\n)", next(pieces)):
                print(typed, file=agent.stdin, flush=True)
                assert next(answers) == answer

        yield next_piece
        agent.communicate("\n")
    assert (agent.returncode, list(pieces)) == (0, [])


def change_action(page, name, **inputs):
    follow(page, "Definitions")
    follow(page, "Actions")
    follow(page, name)
    fill(page, **inputs)


def let_the_rules_read_the_order(page):
    change_action(page, "Get order", level="none")
    press(page, "Save")
    add(page, "lookup", key="order", through="tool", tool="get_order")
    start(page, "field")
    fill(page, key="customer_id", source="context")
    page.locator("#id_subject").check()
    press(page, "Save")
    for key, kind in {"own_order": "boolean", "status": "string", "total": "number"}.items():
        start(page, "field")
        fill(page, key=key, type=kind, source="state")
        choose(page, "Kind of fact: An expression, written in CEL")
        fill(page, expr=quoted(f"`{key}` .* the expression"))
        press(page, "Save")
    change_action(page, "Refund order")
    page.get_by_label("Confirmation", exact=True).fill(quoted("The confirmation"))
    page.get_by_label("One at a time: Order id").check()
    press(page, "Save")


def write_the_rules(page):
    follow(page, "Rules")
    rules = table(r"R\d")
    for rule in [*rules][2:]:
        press(page, "Add rule")
        expect(row(page, rule)).to_be_visible()
    for rule, cells in rules.items():
        for column, text in zip(COLUMNS, cells, strict=True):
            if text == "Ticked":
                cell(page, rule, column).press("Space")
                expect(page.locator("td.saving")).to_have_count(0)
            elif text:
                type_in(page, rule, column, text)


def test_the_lines_on_the_page_are_the_agents_own():
    (shown,) = blocks_of("python-agent.md", "py")
    lines = (ROOT / "docs/python-agent/bookshop.py").read_text().splitlines()
    assert set(shown.splitlines()) <= {line.strip() for line in lines}


def test_the_tutorial_leads_from_observing_to_a_refusal_a_confirmation_and_an_approval(
    console, talk, new_page, tmp_path
):
    url, printed = console
    talk()
    page = sign_in(new_page(), url, "admin", re.search(r"Password: (\S+)", printed)[1])
    follow(page, "bookshop")
    follow(page, "Observed")
    press(page, "Draft rules for these tools")
    let_the_rules_read_the_order(page)
    write_the_rules(page)
    press(page, "Check and publish")
    press(page, "Publish")

    talk()
    follow(page, "bookshop")
    follow(page, "Observed")
    expect(page.get_by_role("row").filter(has_text="R5")).to_contain_text("Would be refused")
    press(page, "Start enforcing")
    talk()
    talk()
    click(page.get_by_role("link", name=re.compile("inbox", re.IGNORECASE)).first)
    click(page.get_by_role("link", name="Refund order"))
    press(page, "Approve")
    talk()

    with closing(sqlite3.connect(tmp_path / "bookshop.sqlite3")) as database:
        assert database.execute("SELECT id FROM orders WHERE status != 'refunded'").fetchall() == [(1002,)]
    shows = {"1002": "Only a delivered order", "1001": "Yes please", "1003": "approved"}
    for number, (rule, _) in table(r"`\d+`").items():
        follow(page, "Audit trail")
        page.get_by_role("searchbox").fill(number.strip("`"))
        page.keyboard.press("Enter")
        click(page.get_by_role("row").filter(has_text=rule).get_by_role("link").first)
        expect(row(page, rule).first).to_have_class(re.compile("matched"))
        expect(page.locator("main")).to_contain_text(shows[number.strip("`")])
        expect(page.locator("main")).to_contain_text("get_order")
