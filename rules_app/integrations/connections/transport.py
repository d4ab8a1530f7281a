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
)

Transport = httpx2.AsyncBaseTransport


def _make_transports() -> tuple[Transport, ...]:
    direct = httpx2.AsyncHTTPTransport
    return direct(limits=pool()), direct(limits=pool(kept=0)), ProxiedTransport()


_loop = Loop("connections", _make_transports)


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    content_type: str = ""


@dataclass(frozen=True)
class Failure:
    """A request with no usable answer.

    `unsent` means that the server certainly never received it. `status` is set if the server answered but the
    body was lost.
    """

    why: str
    unsent: bool = False
    status: int | None = None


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
    if connection.credential:
        sent[connection.header] = decrypt(connection.credential)
    return httpx2.Request(method, connection.base_url + path, headers=sent, content=body)


def exchange(
    requests: Sequence[httpx2.Request],
    *,
    seconds: float,
    limit: int,
    once: bool = False,
    proxied: bool = False,
) -> list[Answer | Failure]:
    """Sends the requests concurrently, and returns their answers in order.

    If a kept-alive socket turns out to be closed, the request is sent again. With `once`, each request gets a
    new socket instead, and is never repeated. With `proxied`, the environment's proxy variables apply.
    """

    async def send_all(transports: tuple[Transport, ...]) -> list[Answer | Failure]:
        kept, fresh, by_proxy = transports
        transport = fresh if once else by_proxy if proxied else kept
        return await asyncio.gather(
            *(_send(transport, request, seconds, limit, once) for request in requests)
        )

    return _loop.run(send_all) if requests else []


async def _send(
    transport: Transport, request: httpx2.Request, seconds: float, limit: int, once: bool
) -> Answer | Failure:
    status, began = None, False

    async def watch(event: str, details: object) -> None:
        nonlocal began
        began |= event.endswith("send_request_headers.started")

    request.extensions["trace"] = watch
    try:
        async with asyncio.timeout(seconds):
            try:
                response = await transport.handle_async_request(request)
            except BROKEN_OFF:
                if once:
                    raise
                response = await transport.handle_async_request(request)
            try:
                status = response.status_code
                bound_body(response, limit)
                return Answer(status, await response.aread(), response.headers.get("Content-Type", ""))
            finally:
                await response.aclose()
    except (Unreadable, ProxyFailed) as error:
        return Failure(str(error), status=status)
    except TimeoutError:
        return Failure(TOO_LATE, not began, status)
    except httpx2.ConnectError:
        return Failure("could not be reached", not began)
    except (httpx2.HTTPError, OSError) as error:
        return Failure(f"broke off its answer ({type(error).__name__})", not began, status)
