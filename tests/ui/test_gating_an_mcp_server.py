"""docs/mcp.md, step by step, with its own commands and config, before the published filesystem server."""

import json
import re
import shlex

import pytest
from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect

from tests.manual.pages import blocks_of
from tests.mcp.parts import User, installed, request_of, status_of, text_of, through_stdio
from tests.mcp.shop import LEGACY, MODERN
from tests.ui.pages import cell, click, fill, follow, press, sign_in, type_in


def draft_and_enforce(page):
    follow(page, "files")
    follow(page, "Observed")
    page.get_by_label("list_directory only reads").check()
    press(page, "Draft rules for these tools")
    type_in(page, "R1", "action", "Refuse")
    type_in(page, "R1", "content", "Notes stay in one folder.")
    cell(page, "R3", "approval").click()
    expect(cell(page, "R3", "approval")).to_have_text("yes")
    press(page, "Check and publish")
    press(page, "Publish")
    follow(page, "files")
    follow(page, "Observed")
    press(page, "Start enforcing")


def add_an_approver(page, other, url):
    follow(page, "Users")
    fill(page, username="staff")
    press(page, "Add user")
    password = page.locator("#secret").inner_text()
    page.goto(f"{url}/agents/files/")
    for name in ("Settings", "People"):
        follow(page, name)
    page.get_by_label("Person to add", exact=True).select_option(label="staff")
    page.get_by_label("Approver: person to add").check()
    press(page, "Add")
    return sign_in(other, url, "staff", password)


@pytest.mark.parametrize(("revision", "can_ask"), [(MODERN, True), (LEGACY, False)])
def test_from_observing_to_a_refusal_a_confirmation_and_an_approval(
    install, new_page, tmp_path, revision, can_ask
):
    (notes := tmp_path / "notes").mkdir()
    (config,) = blocks_of("mcp.md", "json")
    arguments = installed(json.loads(config)["mcpServers"]["files"]["args"], notes)
    url, printed = install.serve()
    commands = re.findall(r"^interlock (.*)", blocks_of("mcp.md", "sh")[0], re.MULTILINE)
    *_, key = (install.output(*shlex.split(command)) for command in commands)
    env = {"INTERLOCK_URL": url, "INTERLOCK_KEY": key, "XDG_STATE_HOME": str(tmp_path / "state")}
    page = sign_in(new_page(), url, "admin", re.search(r"Password: (\S+)", printed)[1])

    with (
        start_blocking_portal() as portal,
        through_stdio(
            portal, arguments, install.environment | env, revision, User() if can_ask else None
        ) as client,
    ):

        def call(tool, content=None, **paths):
            given = {name: str(notes / path) for name, path in paths.items()}
            return client.call_tool(tool, given | ({"content": content} if content else {}))

        def confirmed(tool, **given):
            if not can_ask:
                page.goto(text_of(call(tool, **given)).splitlines()[-1])
                press(page, "Yes, go ahead")
                page.goto(url)
            return call(tool, **given)

        call("list_directory", path="")
        call("write_file", path="a.txt", content="hello")
        call("create_directory", path="old")
        call("move_file", source="a.txt", destination="b.txt")
        draft_and_enforce(page)

        assert text_of(call("list_directory", path="")) == "[FILE] b.txt\n[DIR] old"
        refused = call("create_directory", path="new")
        assert text_of(refused).startswith("Notes stay in one folder.")
        assert not confirmed("write_file", path="c.txt", content="goodbye").is_error
        waiting = confirmed("move_file", source="c.txt", destination="d.txt")
        assert status_of(waiting) == "awaiting_approval"

        staff = page if can_ask else add_an_approver(page, new_page(), url)
        click(staff.get_by_role("link", name="Inbox").first)
        click(staff.get_by_role("link", name="Move file"))
        press(staff, "Approve")
        assert not (notes / "d.txt").exists()
        assert not call("move_file", source="c.txt", destination="d.txt").is_error

    assert sorted(path.name for path in notes.iterdir()) == ["b.txt", "d.txt", "old"]
    assert (notes / "d.txt").read_text() == "goodbye"
    yes = "The customer said yes" if can_ask else "admin answered yes"
    for result, told in [(refused, ["Notes stay in one folder."]), (waiting, [yes, "approved it"])]:
        follow(page, "Audit trail")
        click(page.locator(f"a[href*='{request_of(result)}']").first)
        for words in told:
            expect(page.locator("main")).to_contain_text(words)
