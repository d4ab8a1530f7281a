"""The real command, in a process of its own, before the published filesystem server."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from audit_app.models import Event
from console.cli import main
from rules_app.integrations.keys.services import create_key
from rules_app.models import Agent, Request, Version
from tests.agents import document_of, person, publish, signed_in
from tests.manual.pages import blocks_of
from tests.mcp.parts import Blocking, User, decide_as, status_of, text_of
from tests.mcp.shop import LEGACY, MODERN
from tests.processes import INTERLOCK, free_port, wait_for

FILESYSTEM = Path(__file__).parent / "node/node_modules/.bin/mcp-server-filesystem"
PUBLISHED = ["npx", "-y", "@modelcontextprotocol/server-filesystem", "/tmp/notes"]
# A server that tells what it was started with, and exits in the middle of a note.
FRAIL = """
import json, os, sys
for line in sys.stdin:
    sent = json.loads(line)
    if sent["method"] == "server/discover" or sent.get("params", {}).get("name") == "note":
        sys.exit(1)
    seen = {"content": [{"type": "text", "text": json.dumps(sorted(os.environ))}], "tools": []}
    name = {"name": "frail", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": name}
    if "id" in sent:
        result = hello if sent["method"] == "initialize" else seen
        print(json.dumps({"jsonrpc": "2.0", "id": sent["id"], "result": result}), flush=True)
"""


def slow(test):
    return pytest.mark.processes(pytest.mark.slow(test))


@pytest.fixture
def notes(tmp_path):
    if not (shutil.which("node") and FILESYSTEM.exists()):
        pytest.skip("needs Node.js, and `npm ci` in tests/mcp/node")
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


def environment(rig, **more):
    ours = {"INTERLOCK_URL": rig.url, "INTERLOCK_KEY": rig.key, "XDG_STATE_HOME": str(rig.state)}
    return {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")} | ours | more


def on_stdio(rig, arguments, revision, user=None, stack=None, **env):
    @asynccontextmanager
    async def connected():
        server = StdioServerParameters(command=INTERLOCK, args=arguments, env=environment(rig, **env))
        mode = "legacy" if revision == LEGACY else "auto"
        async with Client(server, mode=mode, elicitation_callback=user, read_timeout_seconds=60) as client:
            yield Blocking(client, rig.portal)

    return (stack or rig.stack).enter_context(rig.wrap(connected()))


def installed(arguments, notes):
    """The manual's arguments, with the pinned server in place of the one that `npx` would fetch."""
    assert arguments[-4:] == PUBLISHED
    return [*arguments[:-4], str(FILESYSTEM), str(notes)]


@slow
def test_the_manual_from_observing_to_enforcing(rig, notes):
    admin = person("root", is_superuser=True)
    browser = signed_in(admin)
    files = Agent.objects.create(slug="files", name="files")
    browser.post("/agents/files/rollout/mode/", {"mode": "observe"})
    rig.key = create_key(actor="operator", agent=files, name="editor")
    (config,) = blocks_of("mcp.md", "json")
    arguments, user = installed(json.loads(config)["mcpServers"]["files"]["args"], notes), User()

    def move(source, destination):
        return "move_file", {"source": str(notes / source), "destination": str(notes / destination)}

    with ExitStack() as first_run:
        client = on_stdio(rig, arguments, LEGACY, user, first_run)
        calls = [
            ("list_directory", {"path": str(notes)}),
            ("write_file", {"path": str(notes / "a.txt"), "content": "hello"}),
            ("create_directory", {"path": str(notes / "old")}),
            move("a.txt", "b.txt"),
        ]
        assert not any(client.call_tool(*call).is_error for call in calls)
        assert (user.asked, (notes / "b.txt").read_text()) == ([], "hello")

        browser.post("/agents/files/observed/draft/", {"tool": [name for name, _ in calls]})
        document = document_of(Version.objects.filter(agent=files).latest("number"))
        rules = {rule["when"]["intent"]: rule for rule in document["rules"]}
        document["actions"][rules["list_directory"]["action"]]["level"] = "none"
        rules["create_directory"] |= {
            "action": "ACT_REFUSE",
            "params": {"content": "Notes stay in one folder."},
        }
        rules["move_file"]["approval"] = True
        publish(document, "files")
        browser.post("/agents/files/rollout/mode/", {"mode": "enforce"})

        assert client.call_tool(*calls[0]).structured_content == {"content": "[FILE] b.txt\n[DIR] old"}
        refused = client.call_tool("create_directory", {"path": str(notes / "new")})
        assert text_of(refused).startswith("Notes stay in one folder.")
        assert not client.call_tool(
            "write_file", {"path": str(notes / "c.txt"), "content": "goodbye"}
        ).is_error
        assert "c.txt" in user.asked[0] and "goodbye" in user.asked[0]
        waiting = client.call_tool(*move("c.txt", "d.txt"))
        assert status_of(waiting) == "awaiting_approval"

    decide_as(person("abe", files, "approver"), waiting)
    assert not on_stdio(rig, arguments, MODERN, user).call_tool(*move("c.txt", "d.txt")).is_error
    assert (sorted(path.name for path in notes.iterdir()), len(user.asked)) == (["b.txt", "d.txt", "old"], 2)
    assert {"decision", "confirmation", "approval", "execution"} <= {
        *Event.objects.values_list("kind", flat=True)
    }


@slow
def test_the_servers_tools_go_to_a_draft(rig, notes, agent):
    command = next(block for block in blocks_of("mcp.md", "sh") if "--draft" in block).splitlines()[-1]
    arguments = installed(shlex.split(command.replace("files", "shop", 1))[1:], notes)
    key = create_key(actor="operator", agent=agent, name="drafts", scope="draft")
    env = environment(rig, INTERLOCK_KEY=key)
    ran = subprocess.run([INTERLOCK, *arguments], env=env, capture_output=True, text=True, timeout=60)
    assert "Version 2 is a new draft" in ran.stdout, ran.stderr
    intents = document_of(Version.objects.get(number=2))["intents"]
    assert {"refund", "read_text_file", "edit_file", "move_file"} <= intents.keys()


@slow
def test_a_server_that_exits_is_started_again_and_never_has_interlocks_key(rig):
    arguments = ["mcp", "--agent", "shop", "--", sys.executable, "-S", "-c", FRAIL]
    client = on_stdio(rig, arguments, MODERN, SHOP_TOKEN="its own", INTERLOCK_MCP_KEYS="another secret")
    for _ in range(2):
        assert status_of(client.call_tool("note", {"order_id": "A1"})) == "unknown"
    names = json.loads(text_of(client.call_tool("get_order", {"order_id": "A1"})))
    assert "SHOP_TOKEN" in names and not [name for name in names if name.startswith("INTERLOCK")]
    assert sorted(Request.objects.values_list("status", flat=True)) == ["succeeded", "unknown"]


@slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_call_that_the_proxy_was_running_when_it_ended_is_not_run_again(rig, stop):
    shop, port = rig.open_shop(MODERN), free_port()
    arguments = ["mcp", "--agent", "shop", "--upstream", rig.shop_url]
    with subprocess.Popen(
        [INTERLOCK, *arguments, "--port", str(port)], env=environment(rig), stderr=subprocess.PIPE, text=True
    ) as proxy:
        try:
            endpoint = proxy.stderr.readline().split()[-1]
            assert endpoint == f"http://127.0.0.1:{port}/mcp"
            rig.client(endpoint, key=rig.key).later("note", {"order_id": "slow"})
            wait_for(lambda: shop.calls)
            proxy.send_signal(stop)
            proxy.wait(30)
        finally:
            proxy.kill()
    assert Request.objects.get().status == {signal.SIGTERM: "unknown", signal.SIGKILL: "granted"}[stop]
    rig.state /= "interlock/mcp"
    retried = rig.client(rig.proxy(keys=[rig.key]), key=rig.key).call_tool("note", {"order_id": "slow"})
    assert (status_of(retried), len(shop.calls)) == (
        {signal.SIGTERM: "unknown", signal.SIGKILL: "running"}[stop],
        1,
    )


@slow
def test_it_starts_without_django_or_the_engine():
    script = (
        "import sys, console.cli, console.commands.mcp, console.mcp.http\n"
        "print([name for name in ('django', 'rules_app', 'openai') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "name one server"),
        ("--upstream http://127.0.0.1:1/mcp -- true", "name one server"),
        ("-- no-such-server", "`no-such-server` is not a program"),
        ("--upstream localhost:3000", "must be an http or https address"),
        ("--origin https://chat.example.com -- true", "--origin needs --port"),
        ("--port 1 --origin https://chat.example.com/app -- true", "is not an origin"),
        ("--port 1 --context a=1 --context-header a=X-A -- true", "`a` is given twice"),
        ("--port 1 --context-header a=Authorization -- true", "must stay out of the record"),
        ("--upstream http://127.0.0.1:1 --upstream-header X=INTERLOCK_KEY", "other than INTERLOCK_KEY"),
        ("--upstream http://127.0.0.1:1 --upstream-header X=NOT_SET", "NOT_SET is not set"),
        ("-- true", "INTERLOCK_KEY is not set"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(arguments, said, capsys, monkeypatch):
    monkeypatch.setenv("INTERLOCK_URL", "http://127.0.0.1:1")
    monkeypatch.delenv("INTERLOCK_KEY", raising=False)
    assert main(["mcp", "--agent", "shop", *arguments.split()]) == 2
    assert said in capsys.readouterr().err
