"""Concurrent HTTP requests on connections, with kept-alive sockets, a deadline and a size limit.

The transport is used without a client, so it follows no redirect and keeps no cookie. It uses a proxy only
if asked to, as it is for webhooks.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import httpx2

from rules_app.health import note_call
from rules_app.models import Connection
from rules_app.models.encryption import decrypt
from rules_app.outbound import (
    BROKEN_OFF,
    TOO_LATE,
    Loop,
    ProxiedTransport,
    ProxyFailed,
    Unreadable,
    bound_body,
    pool,
    why_unreachable,
)

from .tokens import Grant, NoToken, Tokens

Transport = httpx2.AsyncBaseTransport
# A shorter secret could be part of an answer by chance.
_SHORTEST_HIDDEN = 12


class _Clients:
    def __init__(self) -> None:
        self.kept = httpx2.AsyncHTTPTransport(limits=pool())
        self.fresh = httpx2.AsyncHTTPTransport(limits=pool(kept=0))
        self.by_proxy = ProxiedTransport()
        self.tokens = Tokens(self.fresh)


_loop = Loop("connections", _Clients)


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    content_type: str = ""


@dataclass(frozen=True)
class Failure:
    """A request with no usable answer.

    `unsent` means that the server certainly never received it. `status` is set if the server answered but the
    body was lost. `cause` is a detail for administrators.
    """

    why: str
    unsent: bool = False
    status: int | None = None
    cause: str = ""

    @property
    def in_full(self) -> str:
        return self.why + f", because {self.cause}" * bool(self.cause)


def note_health(name: str, answer: Answer | Failure) -> None:
    """Notes the result for the status page. A refused credential is a fault; a refused call is not."""
    broken = isinstance(answer, Answer) and (answer.status >= 500 or answer.status in (401, 403, 429))
    problem = answer.why if isinstance(answer, Failure) else f"answered with status {answer.status}" * broken
    note_call("connection", name, problem)


def prepare(
    connection: Connection,
    method: str,
    path: str,
    body: bytes | None = None,
    headers: dict[str, str] | None = None,
) -> httpx2.Request:
    """Builds a request. `path` starts with one `/` and is already encoded, and `body` is JSON."""
    sent = {
        "Accept": "application/json",
        "Accept-Encoding": "identity",
        "User-Agent": "Interlock",
        **(headers or {}),
    }
    if body is not None:
        sent["Content-Type"] = "application/json"
    own = connection.more_headers
    if connection.credential:
        own[connection.header] = decrypt(connection.credential)
    request = httpx2.Request(method, connection.base_url + path, headers=sent, content=body)
    request.headers.update(own)
    request.extensions |= {"secrets": list(own.values()), "grant": _grant_of(connection)}
    return request


def _grant_of(connection: Connection) -> Grant | None:
    if not connection.token_url:
        return None
    return Grant(
        connection.name,
        connection.base_url,
        connection.token_url,
        connection.client_id,
        decrypt(connection.client_secret),
        connection.scope,
        connection.audience,
        connection.secret_in_body,
    )


def exchange(
    requests: Sequence[httpx2.Request],
    *,
    seconds: float,
    limit: int,
    once: bool = False,
    proxied: bool = False,
) -> list[Answer | Failure]:
    """Sends the requests concurrently, and returns their answers in order.

    If a kept-alive socket turns out to be closed, or an OAuth2 token is refused, the request is sent again.
    With `once`, each request gets a new socket instead, and is never repeated. With `proxied`, the
    environment's proxy variables apply.
    """

    async def send_all(clients: _Clients) -> list[Answer | Failure]:
        transport = clients.fresh if once else clients.by_proxy if proxied else clients.kept
        return await asyncio.gather(
            *(_send(transport, clients.tokens, request, seconds, limit, once) for request in requests)
        )

    return _loop.run(send_all) if requests else []


async def _send(
    transport: Transport, tokens: Tokens, request: httpx2.Request, seconds: float, limit: int, once: bool
) -> Answer | Failure:
    status, began = None, False

    async def watch(event: str, details: object) -> None:
        nonlocal began
        began |= event.endswith("send_request_headers.started")

    async def attempt() -> httpx2.Response:
        if grant:
            used.append(await tokens.get(grant))
            request.headers["Authorization"] = f"Bearer {used[-1]}"
        try:
            response = await transport.handle_async_request(request)
        except BROKEN_OFF:
            if once:
                raise
            response = await transport.handle_async_request(request)
        if grant and response.status_code == 401 and len(used) == 1:
            tokens.forget(grant, used[0])
        return response

    grant, used = request.extensions.get("grant"), list[str]()
    request.extensions["trace"] = watch
    try:
        async with asyncio.timeout(seconds):
            response = await attempt()
            if grant and response.status_code == 401 and not once:
                await response.aclose()
                response = await attempt()
            try:
                status = response.status_code
                bound_body(response, limit)
                # Other headers may hold a tenant or a date, which good answers have too.
                hidden = [*used, *(request.extensions.get("secrets", ()) if status >= 400 else ())]
                body = _without(await response.aread(), hidden)
                return Answer(status, body, response.headers.get("Content-Type", ""))
            finally:
                await response.aclose()
    except (Unreadable, ProxyFailed) as error:
        return Failure(str(error), status=status)
    except NoToken as error:
        return Failure(f"got no OAuth2 token: its token server {error}", not began)
    except TimeoutError:
        why = f"got no OAuth2 token: its token server {TOO_LATE}" if grant and not used else TOO_LATE
        return Failure(why, not began, status)
    except httpx2.ConnectError as error:
        return Failure("could not be reached", not began, cause=why_unreachable(error))
    except (httpx2.HTTPError, OSError) as error:
        return Failure(f"broke off its answer ({type(error).__name__})", not began, status)


def _without(body: bytes, secrets: Sequence[str]) -> bytes:
    """Hides secrets that a server repeats, as some do in an error, since the answer goes on the record."""
    for secret in (one.rpartition(" ")[2] for one in secrets):
        if len(secret) >= _SHORTEST_HIDDEN:
            for spelling in (secret, secret.replace("/", "\\/")):
                body = body.replace(spelling.encode(), b"[secret]")
    return body
