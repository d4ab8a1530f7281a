"""The MCP server that clients see. It finds each request's session, and gates or forwards the request."""

import hmac
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from uuid import uuid4

import anyio
from anyio.abc import TaskGroup
from mcp import MCPError
from mcp.server import Server
from mcp.server.context import CallNext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp_types import INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND, JSONRPCError, JSONRPCRequest, methods
from mcp_types.version import LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS

from console.client import AsyncClient, InterlockError, tracing
from console.client.answers import Data
from console.client.tools import AddedArguments
from console.client.values import dumps, with_floats

from .calls import Asker, GatedCall
from .connections import Connection
from .exchanges import Abandoned, Exchange, Request, connection_of
from .open_calls import OpenCalls, remove_old
from .revisions import PROXY, object_at, server_of, without_tasks
from .sessions import Caller, Session
from .upstreams import Upstream

logger = logging.getLogger("console.mcp")

IDLE_SECONDS = 30 * 60
MAX_SESSIONS = 200
# How long calls that were cut off get to report that, when the proxy stops.
CLOSING_SECONDS = 5


@dataclass(frozen=True)
class Settings:
    """`caller` is the client on stdio. `state` is the folder for open calls.

    `context_names` are all the names that the operator gives context under, headers included.
    """

    agent: str
    key: str = field(repr=False)
    upstream: Upstream
    state: Path
    caller: Caller = field(default_factory=Caller)
    context_names: Sequence[str] = ()


@dataclass(eq=False)
class _Client:
    """A session, with what the gate needs of it. `conversation_id` is empty if nothing links its calls."""

    session: Session
    open_calls: OpenCalls
    conversation_id: str
    context: Data
    can_expire: bool
    session_id: str | None
    added: AddedArguments = field(default_factory=AddedArguments)


class Proxy:
    def __init__(self, settings: Settings, gate: AsyncClient, tasks: TaskGroup) -> None:
        self._settings, self._gate, self._tasks = settings, gate, tasks
        self._clients: dict[object, _Client] = {}
        self._working: set[Exchange] = set()
        self.server: Server[Any] = Server(PROXY["name"], get_tool_input_schema=self._input_schema)
        self.server.middleware.append(self._receive)

    async def serve_stdio(self) -> None:
        """A client whose discovery fails or times out falls back to `initialize`, which the SDK refuses.

        So that waits until the server has started, or gets the reason why it did not.
        """
        passed, received = anyio.create_memory_object_stream[SessionMessage | Exception]()

        async def fall_back(item: SessionMessage, request: JSONRPCRequest, session: Session) -> None:
            if failure := await session.failure_to_connect():
                error = JSONRPCError(jsonrpc="2.0", id=request.id, error=failure.error)
                await outgoing.send(SessionMessage(error))
            else:
                await passed.send(item)

        async def read() -> None:
            async with passed, incoming, anyio.create_task_group() as waiting:
                async for item in incoming:
                    modern = self._clients.get(self._settings.caller.identity)
                    match item:
                        case SessionMessage(message=JSONRPCRequest(method="initialize") as request) if modern:
                            waiting.start_soon(fall_back, item, request, modern.session)
                        case _:
                            await passed.send(item)
                waiting.cancel_scope.cancel()

        async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(read)
            await self.server.run(received, outgoing, self.server.create_initialization_options())

    def lose_stream(self, session_id: str) -> None:
        """A legacy client has closed its stream. It may never end this session, and come back in another."""
        for client in self._clients.values():
            if client.session_id == session_id:
                client.open_calls.let_go_of_idle()

    async def close(self) -> None:
        for exchange in self._working:
            exchange.abandon()
        with anyio.move_on_after(CLOSING_SECONDS, shield=True):
            while self._working:
                await anyio.sleep(0.01)
        for key in list(self._clients):
            self._end(key)

    async def end_idle_sessions(self) -> None:
        while True:
            await anyio.sleep(60)
            for key in self._idle(IDLE_SECONDS):
                self._end(key)

    async def _receive(self, ctx: Request, call_next: CallNext) -> Data | None:
        """Takes every message, in place of the SDK's handlers."""
        request = ctx
        if request.request_id is None:
            if client := self._clients.get(connection_of(request)):
                await client.session.notify(request.method, request.params)
            return None
        _validate(request)
        if (client := self._client_of(request)) is None:
            if request.method == "ping":
                return {}
            raise MCPError(INVALID_PARAMS, "Received a request before `initialize`.")
        session = client.session
        session.last_used = time.monotonic()
        if session.unanswered.is_continued_by(request):
            return await session.unanswered.relay(session.unanswered.resume(request))
        exchange = Exchange(request)
        if request.request and not exchange.is_modern:
            request.request.scope["disconnected"].add_done_callback(lambda _: exchange.lose_client())
        self._working.add(exchange)
        session.exchanges.add(exchange)
        self._tasks.start_soon(self._work, client, exchange)
        return await session.unanswered.relay(exchange)

    async def _work(self, client: _Client, exchange: Exchange) -> None:
        try:
            exchange.finish(await self._result(client, exchange))
        except MCPError as error:
            exchange.finish(error)
        except Abandoned:
            exchange.finish(MCPError(INTERNAL_ERROR, "The request was cancelled."))
        except Exception:
            logger.exception("`%s` failed", exchange.method)
            exchange.finish(MCPError(INTERNAL_ERROR, "Interlock's proxy failed. Its log has the cause."))
        finally:
            self._working.discard(exchange)
            client.session.exchanges.discard(exchange)
            client.session.last_used = time.monotonic()

    async def _result(self, client: _Client, exchange: Exchange) -> Data:
        session = client.session
        connection = await session.connect(exchange)
        await connection.ask_early_questions(exchange)
        if exchange.method == "tools/call":
            call = GatedCall(self._gate, self._asker(client, exchange), exchange, connection)
            with tracing.within(exchange.meta):
                result = await call.result()
        else:
            result = await session.forward(exchange, connection)
        if exchange.method == "tools/list":
            connection.remember_tools(result)
            result = await self._with_added_arguments(client, result)
        return session.as_the_client_expects(result, exchange, connection)

    async def _with_added_arguments(self, client: _Client, listed: Data) -> Data:
        """Without the console the tools are still listed, though none of them can run."""
        try:
            added = await self._gate.added_arguments(conversation_id=client.conversation_id or None)
        except InterlockError as error:
            logger.warning("The tools are listed without the arguments that only the rules need: %s", error)
            return listed
        return listed | {"tools": client.added.extend(listed.get("tools") or (), with_floats(added))}

    def _asker(self, client: _Client, exchange: Exchange) -> Asker:
        settings, hello = self._settings, client.session.hello(exchange)
        name = object_at(hello, "clientInfo").get("name")
        identity = dumps([settings.agent, settings.upstream.identity, client.session.caller.identity, name])
        conversation_id = client.conversation_id or _new_conversation()
        return Asker(
            identity, conversation_id, client.context, hello["capabilities"], client.open_calls, client.added
        )

    def _client_of(self, request: Request) -> _Client | None:
        """A legacy client is known by its session. A modern one has none, and is known as its caller."""
        settings, is_http = self._settings, request.request is not None
        caller: Caller = request.request.scope["caller"] if request.request else settings.caller
        is_modern, connection = request.protocol_version in MODERN_PROTOCOL_VERSIONS, connection_of(request)
        key = caller.identity if is_modern else connection
        if key in self._clients or not (is_modern or request.method == "initialize"):
            return self._clients.get(key)
        if len(self._clients) >= MAX_SESSIONS:
            if not (idle := self._idle(0)):
                raise MCPError(INTERNAL_ERROR, f"The proxy already has {MAX_SESSIONS} sessions.")
            self._end(idle[0])
        if is_modern:
            session = Session(settings.upstream, self._tasks, caller)
        else:
            hello = dict(request.params or {})
            hello["capabilities"] = without_tasks(hello["capabilities"])
            session = Session(settings.upstream, self._tasks, caller, hello, connection)
            connection.exit_stack.callback(self._end, key)
        has_no_session = is_modern and is_http
        conversation_id = self._conversation_named_by(caller) or (
            "" if has_no_session else _new_conversation()
        )
        open_calls = OpenCalls(settings.state, settings.key)
        self._clients[key] = _Client(
            session, open_calls, conversation_id, dict(caller.context), has_no_session, connection.session_id
        )
        return self._clients[key]

    def _conversation_named_by(self, caller: Caller) -> str:
        """The id includes whose conversation it is, so that a client cannot enter another's by naming it."""
        if not caller.conversation:
            return ""
        whose = hmac.new(self._settings.key.encode(), caller.identity.encode(), "sha256").hexdigest()[:16]
        return f"mcp-{caller.conversation[:100]}-{whose}"

    def _idle(self, seconds: float) -> list[object]:
        """The modern HTTP clients that have been idle so long, longest first. They cannot say goodbye."""
        since = {
            key: one.session.last_used
            for key, one in self._clients.items()
            if one.can_expire and not (one.session.exchanges or one.session.unanswered)
        }
        return sorted(
            (key for key in since if since[key] <= time.monotonic() - seconds), key=since.__getitem__
        )

    def _end(self, key: object) -> None:
        if client := self._clients.pop(key, None):
            client.session.close()
            client.open_calls.close()

    def _input_schema(self, tool: str) -> Data | None:
        return next(filter(None, (one.session.input_schema(tool) for one in self._clients.values())), None)


@asynccontextmanager
async def running(settings: Settings, gate: AsyncClient) -> AsyncIterator[Proxy]:
    remove_old(settings.state)
    async with anyio.create_task_group() as tasks:
        proxy = Proxy(settings, gate, tasks)
        tasks.start_soon(proxy.end_idle_sessions)
        if settings.context_names:
            tasks.start_soon(_check_context, settings.context_names, gate)
        try:
            yield proxy
        finally:
            await proxy.close()
            tasks.cancel_scope.cancel()


async def _check_context(given: Sequence[str], gate: AsyncClient) -> None:
    """The gate ignores context that it has no field for, so a misspelt name would go unnoticed."""
    try:
        known = await gate._context_names()
    except InterlockError as error:
        logger.warning("The names of the context could not be checked: %s", error)
        return
    for name in given:
        if known is not None and name not in known:
            hint = "".join(f" Did you mean `{one}`?" for one in get_close_matches(name.lower(), known, 1))
            logger.warning("The live rules have no context field `%s`, so they ignore it.%s", name, hint)


async def tools_of(upstream: Upstream) -> tuple[str, list[Data]]:
    """The server's name and tools. Some are listed only for a client that can sample or elicit."""
    capabilities: Data = {"elicitation": {}, "sampling": {}}
    hello = {"protocolVersion": LATEST_HANDSHAKE_VERSION, "capabilities": capabilities, "clientInfo": PROXY}
    connection, failure = Connection(upstream, hello, lambda *_: None), None
    async with anyio.create_task_group() as tasks:
        try:
            await connection.open(tasks, modern_first=False)
            tools = await connection.list_tools()
        except MCPError as error:
            failure = error
        connection.close()
    if failure:
        raise failure
    return str(server_of(connection.introduction).get("name")), tools


def _validate(request: Request) -> None:
    """Checks a request against its revision's schema, as the SDK does before it calls a handler."""
    if request.method in methods.SPEC_CLIENT_METHODS:
        try:
            methods.validate_client_request(request.method, request.protocol_version, request.params)
        except KeyError:
            raise MCPError(METHOD_NOT_FOUND, "Method not found", request.method) from None


def _new_conversation() -> str:
    return f"mcp-{uuid4()}"
