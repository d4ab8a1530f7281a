"""The SDK's client, and servers on loopback, for tests that are not async."""

import inspect
import json
import shutil
import socket
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

import anyio
import httpx2
import mcp_types as types
import pytest
import uvicorn
from mcp import Client, StdioServerParameters

from rules_app.oversight.inbox.verdicts import give_verdict
from tests.mcp.shop import LEGACY
from tests.processes import INTERLOCK

FILESYSTEM = Path(__file__).parent / "node/node_modules/.bin/mcp-server-filesystem"


class Blocking:
    """An SDK client whose methods block. `later` calls one without waiting for it."""

    def __init__(self, client, portal):
        self.client, self.portal = client, portal

    def __getattr__(self, name):
        value = getattr(self.client, name)
        if not inspect.iscoroutinefunction(inspect.unwrap(value)):
            return value
        return lambda *args, **kwargs: self.portal.call(partial(value, *args, **kwargs))

    def later(self, *args):
        return self.portal.start_task_soon(self.client.call_tool, *args)

    def one_round(self, *args, **kwargs):
        return self.portal.call(
            partial(self.client.session.call_tool, *args, allow_input_required=True, **kwargs)
        )


class Bare(httpx2.Client):
    """A 2025-11-25 client by hand. It can hang up and, like the TypeScript SDK's, never ends its session."""

    def __init__(self, endpoint, key):
        headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
        super().__init__(base_url=endpoint, headers=headers, trust_env=False)

    def __enter__(self):
        super().__enter__()
        hello = {
            "protocolVersion": LEGACY,
            "capabilities": {},
            "clientInfo": {"name": "bare", "version": "1"},
        }
        opened = self.post("", json={"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
        self.headers["Mcp-Session-Id"] = opened.headers["Mcp-Session-Id"]
        self.notify("notifications/initialized", {})
        return self

    def notify(self, method, params):
        self.post("", json={"jsonrpc": "2.0", "method": method, "params": params}).raise_for_status()

    def calling(self, name, arguments):
        call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        return self.stream("POST", "", json={"jsonrpc": "2.0", "id": str(uuid4())} | call)

    def call_tool(self, name, arguments):
        with self.calling(name, arguments) as response:
            data = response.read().decode().partition("data: ")[2]
        return types.CallToolResult.model_validate(json.loads(data)["result"])


class User:
    """The person at the client, who gives one answer to every question."""

    def __init__(self, action="accept", content=None, before=None):
        self.answer, self.before, self.asked = types.ElicitResult(action=action, content=content), before, []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        if self.before:
            await anyio.to_thread.run_sync(self.before)
        return self.answer


@contextmanager
def through_stdio(portal, arguments, env, revision, user):
    """A client that starts the real `interlock` command."""
    server = StdioServerParameters(command=INTERLOCK, args=arguments, env=env)
    mode = "legacy" if revision == LEGACY else "auto"
    connecting = Client(server, mode=mode, elicitation_callback=user, read_timeout_seconds=60)
    with portal.wrap_async_context_manager(connecting) as client:
        assert client.protocol_version == revision
        yield Blocking(client, portal)


def installed(arguments, notes):
    """The manual's arguments, with the pinned server in place of the one that `npx` would fetch."""
    if not (shutil.which("node") and FILESYSTEM.exists()):
        pytest.skip("needs Node.js, and `npm ci` in tests/mcp/node")
    assert arguments[-4:] == ["npx", "-y", "@modelcontextprotocol/server-filesystem", "/tmp/notes"]
    return [*arguments[:-4], str(FILESYSTEM), str(notes)]


def listening():
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def on_loopback(app, sessions):
    """Serves an ASGI app while its session manager runs, and yields the endpoint."""
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
    server.config.load()
    server.lifespan = server.config.lifespan_class(server.config)
    with listening() as listener:
        async with sessions.run():
            await server.startup([listener])
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            finally:
                server.servers[0].close()
                for connection in list(server.server_state.connections):
                    connection.transport.abort()


def text_of(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


def status_of(result):
    assert result.is_error
    return result.meta["interlock"]["status"]


def request_of(result):
    return result.meta["interlock"]["request_id"]


def decide_as(user, result, answer="approve"):
    give_verdict(request_id=request_of(result), user=user, answer=answer, explanation="I checked the order.")
