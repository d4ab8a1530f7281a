"""All that the proxy keeps for one client, and passing its requests on to the server."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp import MCPError
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.dispatcher import Outbound
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY, event_from_wire
from mcp_types import INVALID_PARAMS, SubscriptionsListenRequestParams

from console.client.answers import Data
from console.client.values import dumps

from .connections import Connection
from .exchanges import Exchange, Unanswered
from .revisions import (
    as_discovered,
    as_initialized,
    hello_in,
    legacy_result,
    modern_result,
    object_at,
    server_of,
    with_meta,
    without,
)
from .upstreams import Upstream

logger = logging.getLogger("console.mcp")

RESOURCE_NOT_FOUND = -32002
RELISTEN_SECONDS = 1
MAX_CONNECTIONS = 8


@dataclass(frozen=True)
class Caller:
    """Who is calling, as far as the operator vouches for it. `key` is the one that it presented over HTTP.

    `conversation` is set if the operator names a source for it.
    """

    key: str = field(default="", repr=False)
    context: Mapping[str, str] = field(default_factory=dict)
    conversation: str = ""

    @property
    def identity(self) -> str:
        return dumps([self.key, self.context, self.conversation], sort_keys=True)


class Session:
    """A legacy client's session, or a modern client's requests. Each has its own connection to the server.

    A legacy client has said `hello`, and `standalone` reaches it between its requests.
    """

    def __init__(
        self,
        upstream: Upstream,
        tasks: TaskGroup,
        caller: Caller,
        hello: Data | None = None,
        standalone: Outbound | None = None,
    ) -> None:
        self.caller, self.unanswered = caller, Unanswered()
        self.exchanges: set[Exchange] = set()
        self.last_used = time.monotonic()
        self._upstream, self._tasks, self._hello, self._standalone = upstream, tasks, hello, standalone
        self._connections: dict[str, Connection] = {}
        self._connecting = anyio.Lock(fast_acquire=True)
        self._failure: MCPError | None = None
        self._announcements: asyncio.Queue[tuple[str, Data]] = asyncio.Queue()
        self._changes = InMemorySubscriptionBus()
        self._subscribed: Counter[str] = Counter()
        self._life, self._listening = anyio.CancelScope(), anyio.CancelScope()
        self._acknowledged = asyncio.Event()
        tasks.start_soon(self._pass_on_announcements)

    def hello(self, exchange: Exchange) -> Data:
        return self._hello or hello_in(exchange.meta)

    def close(self) -> None:
        for exchange in self.exchanges:
            exchange.abandon()
        self._life.cancel()
        self._listening.cancel()
        for connection in self._connections.values():
            connection.close()

    def input_schema(self, tool: str) -> Data | None:
        known = (one.tools[tool] for one in self._connections.values() if tool in one.tools)
        return next((object_at(one, "inputSchema") for one in known), None)

    async def connect(self, exchange: Exchange) -> Connection:
        """The open connection, or a new one. A legacy server has one for each set of capabilities."""
        hello = self.hello(exchange)
        capabilities = dumps(hello["capabilities"], sort_keys=True)
        async with self._connecting:
            for made_for, connection in self._connections.items():
                if connection.is_open and (connection.is_modern or made_for == capabilities):
                    return connection
            is_again = self._connections.pop(capabilities, None) is not None
            if len(self._connections) >= MAX_CONNECTIONS:
                self._connections.pop(next(iter(self._connections))).close()
            connection = Connection(self._upstream, hello, self._announce, self._standalone)
            self._failure = None
            try:
                with exchange.until_abandoned():
                    await connection.open(self._tasks, modern_first=exchange.is_modern)
            except MCPError as error:
                logger.error("%s", error.message)
                self._failure = error
                raise
            self._connections[capabilities] = connection
            if self._life.cancel_called:
                connection.close()
            await self._prepare(connection, exchange, is_again)
            return connection

    async def failure_to_connect(self) -> MCPError | None:
        """Waits for the latest attempt to connect, and returns its error if it had one."""
        async with self._connecting:
            return self._failure

    async def notify(self, method: str, params: Mapping[str, Any] | None) -> None:
        """Passes on a legacy client's notification. The SDK has already acted on a cancellation.

        A request that lacks its id is dropped, since a server may run a `tools/call` that nobody checked.
        """
        if not method.startswith("notifications/"):
            logger.warning("The client sent %r without an id. It was not passed on.", method)
            return
        for connection in list(self._connections.values()):
            if method == "notifications/initialized":
                await connection.initialized()
            elif not connection.is_modern and method != "notifications/cancelled":
                await connection.notify(method, params)

    async def forward(self, exchange: Exchange, connection: Connection) -> Data:
        """The server's result for any request but a tool call."""
        method, params = exchange.method, exchange.params
        introduction = connection.introduction | {"capabilities": connection.capabilities}
        if method == "initialize":
            return (
                as_initialized(introduction, params["protocolVersion"])
                if connection.is_modern
                else introduction
            )
        if method == "server/discover":
            if not connection.is_modern:
                return as_discovered(introduction)
            found = await connection.request(method, params, exchange)
            return found | {"capabilities": connection.capabilities}
        if exchange.is_modern == connection.is_modern:
            if method in ("resources/subscribe", "resources/unsubscribe"):
                self._subscribed[params["uri"]] = int(method == "resources/subscribe")
            return await connection.request(method, params, exchange)
        try:
            return await self._translated(exchange, connection)
        except MCPError as error:
            codes = (RESOURCE_NOT_FOUND, INVALID_PARAMS)
            if method != "resources/read" or error.code not in codes:
                raise
            data = {"uri": params["uri"]} if error.data is None else error.data
            raise MCPError(codes[exchange.is_modern], error.message, data) from None

    def as_the_client_expects(self, result: Data, exchange: Exchange, connection: Connection) -> Data:
        if exchange.is_modern and not (connection.is_modern and "resultType" in result):
            return modern_result(exchange.method, result, server_of(connection.introduction))
        return legacy_result(result) if connection.is_modern and not exchange.is_modern else result

    async def _translated(self, exchange: Exchange, connection: Connection) -> Data:
        """Serves the methods that only one style has, and passes on the others."""
        method, params = exchange.method, exchange.params
        if method == "subscriptions/listen":
            return await self._listen_to_legacy(exchange, connection)
        if method == "logging/setLevel":
            connection.log_level = params["level"]
        elif method in ("resources/subscribe", "resources/unsubscribe"):
            self._subscribed[params["uri"]] = int(method == "resources/subscribe")
            await self._listen_to_modern(connection)
        elif method != "ping":
            return await connection.complete(method, params, exchange)
        return {}

    async def _prepare(self, connection: Connection, exchange: Exchange, is_again: bool) -> None:
        """Asks the server for the notifications that the client expects without asking, or has asked for."""
        with suppress(MCPError):
            if connection.is_modern:
                if not exchange.is_modern:
                    await self._listen_to_modern(connection)
                return
            if exchange.is_modern:
                await connection.initialized()
                if "logging" in connection.capabilities:
                    await connection.request("logging/setLevel", {"level": "debug"})
            for uri in +self._subscribed if is_again else ():
                await connection.request("resources/subscribe", {"uri": uri})

    async def _listen_to_modern(self, connection: Connection) -> None:
        """Listens on a legacy client's behalf, in place of any earlier stream."""
        capabilities = connection.capabilities
        kinds = (
            kind
            for kind in ("tools", "prompts", "resources")
            if object_at(capabilities, kind).get("listChanged")
        )
        wanted: Data = {f"{kind}ListChanged": True for kind in kinds}
        wanted |= {"resourceSubscriptions": list(uris)} if (uris := +self._subscribed) else {}
        self._listening.cancel()
        self._listening = scope = anyio.CancelScope()
        self._acknowledged = acknowledged = asyncio.Event()

        async def listen() -> None:
            with scope:
                while connection.is_open:
                    try:
                        await connection.request("subscriptions/listen", {"notifications": wanted})
                    except MCPError as error:
                        if not acknowledged.is_set():
                            logger.warning("The MCP server does not tell of its changes: %s", error)
                            break
                    await anyio.sleep(RELISTEN_SECONDS)
            acknowledged.set()

        if wanted:
            self._tasks.start_soon(listen)
            with anyio.move_on_after(RELISTEN_SECONDS):
                await acknowledged.wait()

    async def _listen_to_legacy(self, exchange: Exchange, connection: Connection) -> Data:
        params = SubscriptionsListenRequestParams.model_validate(exchange.params, by_name=False)
        uris = set(params.notifications.resource_subscriptions or ())

        async def change_subscriptions(method: str, by: int) -> None:
            for uri in uris:
                self._subscribed[uri] += by
                if self._subscribed[uri] == max(by, 0):
                    with suppress(MCPError):
                        await connection.request(method, {"uri": uri})

        await change_subscriptions("resources/subscribe", 1)
        try:
            with exchange.until_abandoned():
                ended = await ListenHandler(self._changes)(exchange.request, params)
            return ended.model_dump(mode="json", by_alias=True, exclude_none=True)
        finally:
            await change_subscriptions("resources/unsubscribe", -1)

    def _announce(self, method: str, params: Data) -> None:
        if method == "notifications/subscriptions/acknowledged":
            self._acknowledged.set()
        else:
            meta = without(object_at(params, "_meta"), SUBSCRIPTION_ID_META_KEY)
            self._announcements.put_nowait((method, with_meta(params, meta)))

    async def _pass_on_announcements(self) -> None:
        with self._life:
            while True:
                method, params = await self._announcements.get()
                if self._standalone:
                    await self._standalone.notify(method, params or None)
                elif event := event_from_wire(method, params):
                    await self._changes.publish(event)
