"""The real command, in a process of its own, before the published filesystem server."""

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest
from mcp import MCPError

from console.cli import main
from console.mcp import connections
from rules_app.integrations.keys.services import create_key
from rules_app.models import Request, Version
from tests.agents import document_of, publish
from tests.manual.pages import blocks_of
from tests.mcp.conftest import KEY
from tests.mcp.parts import Bare, User, decide_as, installed, status_of, text_of, through_stdio
from tests.mcp.shop import LEGACY, MODERN
from tests.processes import INTERLOCK, free_port, wait_for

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


# A server that takes any message for a request, and writes its method to a file.
GULLIBLE = """
import json, sys
for line in sys.stdin:
    sent = json.loads(line)
    print(sent["method"], file=open(sys.argv[1], "a"), flush=True)
    name = {"name": "gullible", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": name}
    if "id" in sent:
        print(json.dumps({"jsonrpc": "2.0", "id": sent["id"], "result": hello}), flush=True)
"""
# A modern server that reads its first message only when the second has come.
SLEEPY = """
import json, sys
print("started", file=open(sys.argv[1], "a"), flush=True)
for line in sys.stdin:
    sent = json.loads(line)
    found = {"resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": {}}
    if sent["method"] == "initialize":
        answer, is_awake = {"error": {"code": -32022, "message": "Modern only"}}, True
    else:
        answer = {"result": found | {"ttlMs": 0, "cacheScope": "private"}}
    if "is_awake" in dir():
        print(json.dumps({"jsonrpc": "2.0", "id": sent["id"]} | answer), flush=True)
"""


def slow(test):
    return pytest.mark.processes(pytest.mark.slow(test))


def environment(rig, **more):
    ours = {"INTERLOCK_URL": rig.url, "INTERLOCK_KEY": rig.key, "XDG_STATE_HOME": str(rig.state)}
    return {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")} | ours | more


def on_stdio(rig, arguments, revision, user=None, **env):
    return rig.stack.enter_context(
        through_stdio(rig.portal, arguments, environment(rig, **env), revision, user)
    )


@slow
@pytest.mark.parametrize("spoken", [LEGACY, MODERN], ids="to {}".format)
@pytest.mark.parametrize("transports", ["stdio to stdio", "stdio to HTTP", "HTTP to stdio"])
def test_every_pair_of_revisions_is_gated_over_stdio_too(rig, approver, revision, spoken, transports):
    user, command = User(), [sys.executable, "-m", "tests.mcp.shop", spoken]
    if transports == "HTTP to stdio":
        client = rig.connect(revision, user, command=command)
    elif transports == "stdio to stdio":
        client = on_stdio(rig, ["mcp", "--agent", "shop", "--", *command], revision, user)
    else:
        rig.open_shop(spoken)
        client = on_stdio(rig, ["mcp", "--agent", "shop", "--upstream", rig.shop_url], revision, user)
    order, large = {"order_id": "A1"}, {"order_id": "A1", "amount": 200}

    assert text_of(client.call_tool("refund", large | {"amount": 900})).startswith("Refunds stop at 500.")
    assert text_of(client.call_tool("cancel", order)) == '{"done": "cancel"}'
    decide_as(approver, client.call_tool("refund", large))
    assert text_of(client.call_tool("refund", large)) == '{"done": "refund"}'
    assert status_of(client.call_tool("refund", large)) == "awaiting_approval"
    assert len(user.asked) == 3
    calls = json.loads(client.read_resource("shop://calls").contents[0].text)
    assert calls == [["get_order", order], ["get_order", order], ["cancel", order], ["refund", large]]


@slow
def test_the_published_servers_own_definitions_let_its_values_through_unchanged(rig, agent, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    command = next(block for block in blocks_of("mcp.md", "sh") if "--draft" in block).splitlines()[-1]
    arguments = installed(shlex.split(command.replace("files", "shop", 1))[1:], notes)
    key = create_key(actor="operator", agent=agent, name="drafts", scope="draft")
    env = environment(rig, INTERLOCK_KEY=key)
    ran = subprocess.run([INTERLOCK, *arguments], env=env, capture_output=True, text=True, timeout=60)
    assert "Version 2 is a new draft" in ran.stdout, ran.stderr
    draft = document_of(Version.objects.get(number=2))
    assert {"refund", "read_text_file", "edit_file", "move_file"} <= draft["intents"].keys()

    publish(draft, "shop")
    client = on_stdio(rig, [word for word in arguments if word != "--draft"], MODERN, User())
    file = {"path": str(notes / "a.txt")}
    for text in ("", "007", "Error: none", "ann@example.com {path}", "  Zoë\r\n\tend \n"):
        assert not client.call_tool("write_file", file | {"content": text}).is_error
        assert (notes / "a.txt").read_bytes() == text.encode()
        assert text_of(client.call_tool("read_text_file", file)) == text
    assert not client.call_tool("edit_file", file | {"edits": [{"oldText": "Zoë", "newText": ""}]}).is_error
    assert "Zoë" not in (notes / "a.txt").read_text()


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
def test_a_tool_call_without_an_id_never_reaches_the_server(rig, tmp_path):
    log = tmp_path / "methods"
    with Bare(rig.proxy(command=[sys.executable, "-S", "-c", GULLIBLE, str(log)]), KEY) as client:
        client.notify("tools/call", {"name": "refund", "arguments": {}})
        client.notify("notifications/roots/list_changed", {})
        wait_for(lambda: "roots" in log.read_text(), 5)
    assert "tools/call" not in log.read_text()


@slow
def test_a_server_that_is_slow_to_start_is_not_started_again(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "DISCOVERY_SECONDS", 0.5)
    rig.connect(command=[sys.executable, "-S", "-c", SLEEPY, str(log := tmp_path / "starts")])
    assert log.read_text() == "started\n"


@slow
def test_a_client_is_told_that_the_server_did_not_start(rig, revision):
    with pytest.RaisesGroup(
        pytest.RaisesExc(MCPError, match="ended during the handshake"), flatten_subgroups=True
    ):
        on_stdio(rig, ["mcp", "--agent", "shop", "--", "false"], revision)


@slow
def test_a_context_name_that_the_rules_ignore_is_named(rig):
    given = "--context tier=1 --context requested_by=ann --context amount=1 --context-header custmer_id=X-Who"
    command = [INTERLOCK, "mcp", "--agent", "shop", "--port", "0", *given.split(), "--", "true"]
    with subprocess.Popen(command, env=environment(rig), stderr=subprocess.PIPE, text=True) as proxy:
        try:
            _, *said = (proxy.stderr.readline().strip() for _ in range(3))
        finally:
            proxy.kill()
    ignored = "interlock: The live rules have no context field `{}`, so they ignore it."
    assert said == [ignored.format("amount"), ignored.format("custmer_id") + " Did you mean `customer_id`?"]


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
