import warnings
from contextlib import ExitStack, asynccontextmanager

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPDeprecationWarning
from starlette.responses import PlainTextResponse

from console.client import AsyncClient, transport
from console.mcp.http import Access, App
from console.mcp.proxy import Settings, running
from console.mcp.sessions import Caller
from console.mcp.upstreams import Upstream
from rules_app.integrations.keys.services import create_key
from tests.agents import person, publish
from tests.mcp.parts import Blocking, on_loopback
from tests.mcp.shop import LEGACY, MODERN, RULEBOOK, Shop

KEY, OTHER_KEY = "a-key-for-one-client", "a-key-for-another-client"


@pytest.fixture(autouse=True)
def quick_and_quiet(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_PAUSE_SECONDS", 0.001)
    warnings.simplefilter("ignore", MCPDeprecationWarning)


@pytest.fixture
def agent(transactional_db):
    return publish(RULEBOOK, "shop")


@pytest.fixture
def approver(agent):
    return person("abe", agent, "approver")


class Rig:
    """A shop, and proxies before it that share a console and a state folder. All run in this process."""

    def __init__(self, portal, stack, url, key, state):
        self.portal, self.stack, self.url, self.key, self.state = portal, stack, url, key, state
        self.shop = self.shop_fault = None

    def open_shop(self, revision):
        self.shop, self.shop_stack = Shop(revision), self.stack.enter_context(ExitStack())
        sessions = StreamableHTTPSessionManager(self.shop.server)

        async def app(scope, receive, send):
            fault = self.shop_fault and PlainTextResponse("A gateway's page", self.shop_fault)
            await (fault or sessions.handle_request)(scope, receive, send)

        self.shop_url = self.shop_stack.enter_context(self.wrap(on_loopback(app, sessions)))
        return self.shop

    def wrap(self, manager):
        return self.portal.wrap_async_context_manager(manager)

    def proxy(
        self, stack=None, *, url=None, context=None, headers=None, keys=(KEY, OTHER_KEY), command=(), **access
    ):
        if self.shop is None and not command:
            self.open_shop(MODERN)
        caller = Caller(context=context or {})
        upstream = Upstream(command) if command else Upstream(url=self.shop_url, headers=headers or {})
        settings = Settings("shop", self.key, upstream, self.state)

        @asynccontextmanager
        async def served():
            async with (
                AsyncClient(url or self.url, "shop", self.key) as gate,
                running(settings, gate) as proxy,
            ):
                app = App(proxy, Access(keys, caller, **access), "127.0.0.1")
                async with on_loopback(app, app.sessions) as endpoint:
                    yield endpoint

        return (stack or self.stack).enter_context(self.wrap(served()))

    def client(self, endpoint, revision=MODERN, user=None, stack=None, key=KEY, headers=None, **options):
        @asynccontextmanager
        async def connected():
            sent = {"Authorization": f"Bearer {key}"} | (headers or {})
            async with httpx2.AsyncClient(headers=sent, trust_env=False, timeout=30, verify=False) as http:
                mode = "legacy" if revision == LEGACY else "auto"
                server = streamable_http_client(endpoint, http_client=http, keep_open_on_network_error=True)
                async with Client(
                    server, mode=mode, elicitation_callback=user, cache=None, **options
                ) as client:
                    assert client.protocol_version == revision
                    yield Blocking(client, self.portal)

        return (stack or self.stack).enter_context(self.wrap(connected()))

    def connect(self, revision=MODERN, user=None, stack=None, **proxy):
        return self.client(self.proxy(stack, **proxy), revision, user, stack)


@pytest.fixture
def rig(live_server, agent, tmp_path):
    key = create_key(actor="operator", agent=agent, name="proxy")
    with start_blocking_portal() as portal, ExitStack() as stack:
        yield Rig(portal, stack, live_server.url, key, tmp_path / "state")


@pytest.fixture(params=[LEGACY, MODERN])
def revision(request):
    """The client's."""
    return request.param


@pytest.fixture(params=[LEGACY, MODERN], ids="to {}".format)
def either_shop(request, rig):
    return rig.open_shop(request.param)
