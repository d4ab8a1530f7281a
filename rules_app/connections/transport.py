"""HTTP exchanges on a connection: side by side, over kept sockets, under a deadline and a size limit.

They run on one event loop per process, because only cancellation can bound a server that answers a
byte at a time. The bare transport follows no redirect, keeps no cookie and uses no proxy.
"""

import asyncio
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import httpx2

from rules_app.models import Connection
from rules_app.models.encryption import decrypt

_starting = threading.Lock()


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes


@dataclass(frozen=True)
class Failure:
    why: str


def prepare(connection: Connection, method: str, path: str) -> httpx2.Request:
    """`path` starts with one `/` and is already encoded."""
    headers = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "Interlock"}
    if connection.credential:
        headers[connection.header] = decrypt(connection.credential)
    return httpx2.Request(method, connection.base_url + path, headers=headers)


def exchange(requests: Sequence[httpx2.Request], *, seconds: float, limit: int) -> list[Answer | Failure]:
    with _starting:
        loop, transport = _client(os.getpid())

    async def send_all() -> list[Answer | Failure]:
        return await asyncio.gather(*(_send(transport, request, seconds, limit) for request in requests))

    return asyncio.run_coroutine_threadsafe(send_all(), loop).result()


@cache
def _client(process: int) -> tuple[asyncio.AbstractEventLoop, httpx2.AsyncHTTPTransport]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="connections", daemon=True).start()
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=32)
    return loop, httpx2.AsyncHTTPTransport(limits=limits)


async def _send(
    transport: httpx2.AsyncHTTPTransport, request: httpx2.Request, seconds: float, limit: int
) -> Answer | Failure:
    try:
        async with asyncio.timeout(seconds):
            try:
                response = await transport.handle_async_request(request)
            except (httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError):
                # The server may have closed a kept socket just as we used it. A GET is safe to repeat.
                response = await transport.handle_async_request(request)
            try:
                return await _read(response, limit)
            finally:
                await response.aclose()
    except TimeoutError:
        return Failure("did not answer in time")
    except httpx2.ConnectError:
        return Failure("could not be reached")
    except (httpx2.HTTPError, OSError) as error:
        return Failure(f"broke off its answer ({type(error).__name__})")


async def _read(response: httpx2.Response, limit: int) -> Answer | Failure:
    if response.headers.get("Content-Encoding", "identity") != "identity":
        return Failure("compressed its answer, although asked not to")
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > limit:
            return Failure(f"answered with more than {limit:,} bytes")
    return Answer(response.status_code, bytes(body))
