"""Serving the proxy over Streamable HTTP: who may call, from where, and with what context."""

import asyncio
import hmac
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

import uvicorn
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Message, Receive, Scope, Send

from console.client.transport import LOOPBACK

from .proxy import IDLE_SECONDS, MAX_SESSIONS, Proxy
from .sessions import Caller

PATH = "/mcp"
_LOOPBACK_HOSTS = [f"{host}{port}" for host in ("localhost", "127.0.0.1", "[::1]") for port in ("", ":*")]


@dataclass(frozen=True)
class Access:
    """`context_headers` gives the header for each context field. `caller` has what all clients share."""

    keys: Sequence[str] = field(repr=False)
    caller: Caller = field(default_factory=Caller)
    context_headers: Mapping[str, str] = field(default_factory=dict)
    conversation_header: str = ""
    origins: Sequence[str] = ()


class _Turned(Exception):
    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        self.response = PlainTextResponse(message, status, headers)


class App:
    def __init__(self, proxy: Proxy, access: Access, host: str) -> None:
        self._proxy, self._access = proxy, access
        own = [f"http://{one}" for one in _LOOPBACK_HOSTS] if host in LOOPBACK else []
        self._security = TransportSecurityMiddleware(
            TransportSecuritySettings(
                validate_host=host in LOOPBACK,
                allowed_hosts=[*_LOOPBACK_HOSTS, *(origin.partition("://")[2] for origin in access.origins)],
                allowed_origins=[*own, *access.origins],
            )
        )
        self.sessions = StreamableHTTPSessionManager(
            proxy.server, session_idle_timeout=IDLE_SECONDS, max_sessions=MAX_SESSIONS
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        response: Response | None = await self._security.validate_request(request)
        try:
            if response is None:
                if scope["path"].rstrip("/") not in (PATH, ""):
                    raise _Turned(404, f"The MCP endpoint is {PATH}.")
                caller = scope["caller"] = self._caller(request.headers)
                # The SDK lets only the user who opened a session use it.
                name = sha256(caller.identity.encode()).hexdigest()
                scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=name, scopes=[]))
        except _Turned as turned:
            response = turned.response
        await (response or self.sessions.handle_request)(scope, self._watched(request, receive), send)

    def _watched(self, request: Request, receive: Receive) -> Receive:
        """Tells the proxy when a client hangs up. In a session, the SDK goes on as if it were listening."""
        disconnected = request.scope["disconnected"] = asyncio.get_running_loop().create_future()

        async def watched() -> Message:
            message = await receive()
            if message["type"] == "http.disconnect" and not disconnected.done():
                disconnected.set_result(None)
                if request.method == "GET":
                    self._proxy.lose_stream(request.headers.get(MCP_SESSION_ID_HEADER, ""))
            return message

        return watched

    def _caller(self, headers: Headers) -> Caller:
        access = self._access
        scheme, _, key = headers.get("Authorization", "").partition(" ")
        matches = [hmac.compare_digest(key.strip().encode(), one.encode()) for one in access.keys]
        if scheme.lower() != "bearer" or not any(matches):
            raise _Turned(401, "Send `Authorization: Bearer KEY`.", {"WWW-Authenticate": "Bearer"})
        context = {name: _only(headers, header) for name, header in access.context_headers.items()}
        caller = replace(access.caller, key=key.strip(), context={**access.caller.context, **context})
        if access.conversation_header:
            return replace(caller, conversation=_only(headers, access.conversation_header))
        return caller


def _only(headers: Headers, name: str) -> str:
    """A header that comes twice may be the client's own beside the gateway's, so neither is trusted."""
    values = headers.getlist(name)
    if len(values) != 1 or not values[0].strip():
        raise _Turned(400, f"Send the header {name}, once.")
    try:
        return values[0].encode("latin-1").decode().strip()
    except UnicodeError:
        raise _Turned(400, f"The header {name} is not UTF-8.") from None


async def serve_http(proxy: Proxy, access: Access, listener: socket.socket) -> None:
    app = App(proxy, access, listener.getsockname()[0])
    config = uvicorn.Config(app, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=1)
    async with app.sessions.run():
        await uvicorn.Server(config).serve([listener])
