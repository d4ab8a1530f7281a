"""A connection to the MCP server, in whichever revision it speaks."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from typing import Any

import anyio
import httpx2
from anyio.abc import TaskGroup, TaskStatus
from mcp import MCPError
from mcp.shared import inbound
from mcp.shared.dispatcher import CallOptions, Outbound
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.shared.subscriptions import LISTEN_STREAM_METHODS, SUBSCRIPTION_ID_META_KEY
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    INTERNAL_ERROR,
    LOG_LEVEL_META_KEY,
    METHOD_NOT_FOUND,
    UNSUPPORTED_PROTOCOL_VERSION,
)
from mcp_types.methods import INPUT_REQUIRED_METHODS
from mcp_types.version import LATEST_MODERN_VERSION

from console.client.answers import Data

from .exchanges import Abandoned, Exchange
from .revisions import ENVELOPE, envelope_of, object_at, with_meta, without, without_tasks
from .upstreams import Lost, NotSent, Upstream, http_statuses

logger = logging.getLogger("console.mcp")

# Some legacy servers never answer a method that they do not know.
DISCOVERY_SECONDS = 10
MAX_ROUNDS = 100
MAX_PAGES = 1000

# Over HTTP the SDK hands on the context of the request on whose stream a message arrived.
_cause: ContextVar[Exchange | None] = ContextVar("cause", default=None)
# The SDK gives every HTTP error that is not the server's own JSON-RPC error these words, and no status.
_NO_OWN_ERROR = "Server returned an error response"


class Connection:
    """A connection on behalf of the client that `hello` describes.

    `announce` takes the notifications that belong to no request. `standalone` reaches a legacy client
    between its requests. `introduction` is the server's result of `initialize` or `server/discover`.
    """

    def __init__(
        self,
        upstream: Upstream,
        hello: Data,
        announce: Callable[[str, Data], None],
        standalone: Outbound | None = None,
    ) -> None:
        self.is_modern = self.is_open = False
        self.introduction: Data = {}
        self.tools: dict[str, Data] = {}
        self.log_level = "debug"
        self._upstream, self._hello, self._announce, self._standalone = upstream, hello, announce, standalone
        self._version, self._is_initialized, self._ids = "", False, count(1)
        self._life = anyio.CancelScope()
        self._in_flight: dict[str, Exchange] = {}
        self._early_questions: list[tuple[str, Data, asyncio.Future[Data]]] = []

    @property
    def capabilities(self) -> Data:
        return without_tasks(object_at(self.introduction, "capabilities"))

    async def open(self, tasks: TaskGroup, *, modern_first: bool) -> None:
        """Connects in the client's own style if the server speaks it, and otherwise in the other."""
        await self._start(tasks)
        try:
            if not (modern_first and await self._discover()):
                await self._initialize_or_discover(tasks, has_tried_modern=modern_first)
        except BaseException as error:
            self.close()
            if isinstance(error, Lost):
                raise NotSent("it ended during the handshake.") from None
            if self._upstream.url and isinstance(error, MCPError) and error.code == METHOD_NOT_FOUND:
                raise NotSent("there is no MCP endpoint at that address. Check --upstream.") from None
            raise

    def close(self) -> None:
        self.is_open = False
        self._life.cancel()

    async def initialized(self) -> None:
        """Ends a legacy handshake, once."""
        if not (self.is_modern or self._is_initialized):
            self._is_initialized = True
            await self.notify("notifications/initialized", None)

    async def notify(self, method: str, params: Mapping[str, Any] | None) -> None:
        await self._peer.notify(
            method, params, {"headers": {inbound.MCP_PROTOCOL_VERSION_HEADER: self._version}}
        )

    async def complete(self, method: str, params: Data, exchange: Exchange) -> Data:
        """The request's final result. Any questions that the server has on the way are put to the client."""
        for rounds in range(MAX_ROUNDS):
            result = await self.request(method, params, exchange)
            if result.get("resultType") != "input_required":
                return result
            if not (questions := object_at(result, "inputRequests")):
                await anyio.sleep(min(0.05 * rounds, 1))
            answers = await exchange.ask_all(questions)
            params = without(params, "inputResponses", "requestState")
            params |= {"inputResponses": answers} if questions else {}
            params |= {"requestState": result["requestState"]} if "requestState" in result else {}
        raise MCPError(INTERNAL_ERROR, f"The MCP server still needed input after {MAX_ROUNDS} rounds.")

    async def request(self, method: str, params: Data, exchange: Exchange | None = None) -> Data:
        """One round. Its id is also its progress token and subscription id, so no two clients' can clash."""
        await self.initialized()
        request_id = f"interlock-{next(self._ids)}"
        meta = self._meta(object_at(params, "_meta"), exchange)
        meta |= {"progressToken": request_id} if "progressToken" in meta else {}
        options: CallOptions = {
            "request_id": request_id,
            "headers": await self._headers(method, params, exchange),
        }
        if not self.is_modern:
            params = without(params, "inputResponses", "requestState")
        if exchange is None:
            return await self._send(method, with_meta(params, meta), options)
        with exchange.until_abandoned(), self._on_behalf_of(exchange, request_id):
            return await self._send(method, with_meta(params, meta), options)

    async def list_tools(self, exchange: Exchange | None = None) -> list[Data]:
        """Every page of the server's tools."""
        params: Data = {}
        for _ in range(MAX_PAGES):
            page = await self.request("tools/list", params, exchange)
            self.remember_tools(page)
            if page.get("nextCursor") in (None, params.get("cursor")):
                break
            params = {"cursor": page["nextCursor"]}
        return list(self.tools.values())

    async def tool(self, name: str, exchange: Exchange | None) -> Data:
        """A tool's definition, which is empty if the server does not list it."""
        if name not in self.tools:
            await self.list_tools(exchange)
        return self.tools.get(name, {})

    def remember_tools(self, page: Data) -> None:
        self.tools |= {tool["name"]: tool for tool in page.get("tools") or () if "name" in tool}

    async def ask_early_questions(self, exchange: Exchange) -> None:
        """Puts to a modern client what a legacy server asked between requests, such as its roots."""
        while self._early_questions and exchange.method in INPUT_REQUIRED_METHODS:
            method, params, answer = self._early_questions.pop(0)
            try:
                if not answer.done():
                    answered = await exchange.ask(method, params)
                    if not answer.done():
                        answer.set_result(answered)
            except MCPError as error:
                if not answer.done():
                    answer.set_exception(error)

    async def _initialize_or_discover(self, tasks: TaskGroup, *, has_tried_modern: bool) -> None:
        """A process may exit at a first message in the wrong style, or keep to that style. It starts anew."""
        try:
            try:
                await self._initialize()
            except MCPError as error:
                # A modern server that was slow to start has now read the discovery that timed out.
                if error.code == UNSUPPORTED_PROTOCOL_VERSION and await self._discover():
                    return
                if not (has_tried_modern and await self._restart(tasks)):
                    raise
                await self._initialize()
        except MCPError as error:
            if has_tried_modern and error.code != UNSUPPORTED_PROTOCOL_VERSION:
                raise
            await self._restart(tasks)
            if not await self._discover():
                raise

    async def _initialize(self) -> None:
        self.introduction = await self._send("initialize", self._hello, {"cancel_on_abandon": False})
        self._version = str(self.introduction.get("protocolVersion"))

    async def _restart(self, tasks: TaskGroup) -> bool:
        """Whether there is a new connection. An open one over HTTP remembers nothing, and is kept."""
        if self._upstream.url and self.is_open:
            return False
        self.close()
        await self._start(tasks)
        return True

    async def _start(self, tasks: TaskGroup) -> None:
        self._life = anyio.CancelScope()
        if failure := await tasks.start(self._run):
            raise NotSent(failure)

    async def _run(self, *, task_status: TaskStatus[str]) -> None:
        life, has_started = self._life, False
        try:
            async with self._upstream.streams() as (self._incoming, outgoing):
                self._peer: JSONRPCDispatcher[Any] = JSONRPCDispatcher(self._incoming, outgoing)
                with life:
                    async with anyio.create_task_group() as reader:
                        await reader.start(self._read)
                        self.is_open = has_started = True
                        task_status.started("")
        except Exception as error:
            logger.error("The connection to the MCP server failed: %r", error)
            if not has_started:
                task_status.started(f"{getattr(error, 'strerror', None) or type(error).__name__}.")

    async def _read(self, *, task_status: TaskStatus[None]) -> None:
        peer = self._peer
        try:
            await peer.run(self._on_request, _ignore, self._on_notification, task_status=task_status)
        finally:
            self.is_open &= self._peer is not peer

    async def _discover(self) -> bool:
        self.is_modern, self._version = True, LATEST_MODERN_VERSION
        options: CallOptions = {
            "timeout": DISCOVERY_SECONDS,
            "cancel_on_abandon": False,
            "headers": await self._headers("server/discover", {}, None),
        }
        try:
            self.introduction = await self._send(
                "server/discover", {"_meta": envelope_of(self._hello)}, options
            )
        except MCPError:
            self.introduction = {}
        self.is_modern = LATEST_MODERN_VERSION in (self.introduction.get("supportedVersions") or ())
        return self.is_modern

    async def _send(self, method: str, params: Data, options: CallOptions) -> Data:
        if not self.is_open:
            raise NotSent("it has ended.")
        statuses = [500]
        token = http_statuses.set(statuses)
        try:
            return await self._peer.send_raw_request(method, params, options)
        except SessionNotFoundError:
            self.close()
            raise NotSent("it has ended the session. The next request starts a new one.") from None
        except ConnectionClosedError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise NotSent(f"{type(error.__cause__).__name__}.") from None
            if not self._upstream.url:
                self.close()
            raise Lost from None
        except MCPError as error:
            if not (self._upstream.url and error.message == _NO_OWN_ERROR):
                raise
            raise NotSent(f"it answered HTTP {statuses[-1]}.") if statuses[-1] < 500 else Lost from None
        finally:
            http_statuses.reset(token)

    def _meta(self, meta: Data, exchange: Exchange | None) -> Data:
        meta = without(meta, *ENVELOPE)
        if not self.is_modern:
            return meta
        if exchange is None or not exchange.is_modern:
            return meta | envelope_of(self._hello) | {LOG_LEVEL_META_KEY: self.log_level}
        envelope = {key: value for key, value in exchange.meta.items() if key in ENVELOPE}
        capabilities = without_tasks(object_at(envelope, CLIENT_CAPABILITIES_META_KEY))
        return meta | envelope | {CLIENT_CAPABILITIES_META_KEY: capabilities}

    async def _headers(self, method: str, params: Data, exchange: Exchange | None) -> dict[str, str]:
        """Only the protocol's own headers. None of the client's is passed on, least of all its token."""
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: self._version}
        if not (self.is_modern and self._upstream.url):
            return headers
        headers[inbound.MCP_METHOD_HEADER] = method
        if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(method, "")), str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
        if method == "tools/call" and (arguments := params.get("arguments")):
            with suppress(MCPError):
                schema = (await self.tool(str(name), exchange)).get("inputSchema")
                headers |= inbound.mcp_param_headers(inbound.x_mcp_header_map(schema), arguments)
        return headers

    @contextmanager
    def _on_behalf_of(self, exchange: Exchange, request_id: str) -> Iterator[None]:
        self._in_flight[request_id], token = exchange, _cause.set(exchange)
        try:
            yield
        finally:
            _cause.reset(token)
            del self._in_flight[request_id]

    def _likely_cause(self, known: Exchange | None, methods: frozenset[str] | None = None) -> Exchange | None:
        """The request that a message is about. stdio does not say, so it is taken to be the latest."""
        running = [
            one
            for one in self._in_flight.values()
            if one.method != "subscriptions/listen" and (methods is None or one.method in methods)
        ]
        if self._upstream.url:
            return known if known in running else None
        return running[-1] if running else None

    def _on_notification(self, method: str, sent: Mapping[str, Any] | None) -> bool:
        params = dict(sent or {})
        stream = object_at(params, "_meta").get(SUBSCRIPTION_ID_META_KEY)
        if method == "notifications/tools/list_changed":
            self.tools.clear()
        if method == "notifications/cancelled":
            return True
        if method == "notifications/progress":
            if exchange := self._in_flight.get(str(params.get("progressToken"))):
                exchange.notify(method, params)
            return True
        if stream is not None or method in LISTEN_STREAM_METHODS:
            exchange = self._in_flight.get(str(stream))
        else:
            context = getattr(self._incoming, "last_context", None)
            exchange = self._likely_cause(context and context.get(_cause))
        (exchange.notify if exchange else self._announce)(method, params)
        return True

    async def _on_request(self, _: object, method: str, sent: Mapping[str, Any] | None) -> Data:
        params = dict(sent or {})
        if method == "ping":
            return {}
        exchange = self._likely_cause(_cause.get(), None if self._standalone else INPUT_REQUIRED_METHODS)
        if exchange is None and self._standalone:
            return await self._standalone.send_raw_request(method, params)
        if exchange is None and method != "roots/list":
            raise MCPError(
                METHOD_NOT_FOUND, f"This client can be sent `{method}` only during a request of its own."
            )
        if exchange is None:
            answer: asyncio.Future[Data] = asyncio.get_running_loop().create_future()
            self._early_questions.append((method, params, answer))
            return await answer
        try:
            return await exchange.ask(method, params)
        except Abandoned:
            raise MCPError(INTERNAL_ERROR, "The client has cancelled its request.") from None


async def _ignore(*_: object) -> None:
    """Notifications are taken as they are read, since tasks of their own could change their order."""
