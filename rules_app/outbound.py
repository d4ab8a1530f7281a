"""What outgoing calls to connections and models share: an event loop, proxies, and a limit on response size.

Calls run on an event loop because only cancellation can time out a server that sends one byte at a time.
This module does not use Django.
"""

import asyncio
import ipaddress
import os
import socket
import ssl
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from typing import Any, Generic, TypeVar
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx2
import socksio

from .waits import connection_released

C = TypeVar("C")
T = TypeVar("T")

TOO_LATE = "did not answer in time"
BROKEN_OFF = (httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError)
_UNREACHABLE = {
    ssl.SSLCertVerificationError: "its certificate is not trusted, has expired or is for another name",
    ssl.SSLError: "TLS could not be started on that port",
    socket.gaierror: "its host name was not found",
    ConnectionRefusedError: "nothing listens on that port",
    TimeoutError: f"it {TOO_LATE}",
}


class Loop(Generic[C]):
    """An event loop in its own thread, with its HTTP clients. Each process starts its own.

    Models and connections have separate loops, so that lookups do not queue behind a burst of model calls.
    """

    def __init__(self, name: str, make_clients: Callable[[], C]) -> None:
        self._name, self._make_clients = name, make_clients
        self._starting = threading.Lock()
        self._started: dict[int, tuple[asyncio.AbstractEventLoop, C]] = {}

    def start(self) -> tuple[asyncio.AbstractEventLoop, C]:
        with self._starting:
            if (process := os.getpid()) not in self._started:
                clients, loop = self._make_clients(), asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, name=self._name, daemon=True).start()
                self._started[process] = loop, clients
            return self._started[process]

    def run(self, work: Callable[[C], Coroutine[Any, Any, T]]) -> T:
        """Runs `work` on the loop and waits for its result. `work` must enforce its own deadline."""
        loop, clients = self.start()
        with connection_released():
            return asyncio.run_coroutine_threadsafe(work(clients), loop).result()


def pool(kept: int = 32) -> httpx2.Limits:
    """Connection limits under which no call waits for a socket. Up to `kept` idle sockets stay open."""
    return httpx2.Limits(max_connections=None, max_keepalive_connections=kept)


def why_unreachable(error: BaseException) -> str:
    """Why no connection was made, from the error's causes. It quotes no message, as one may hold a secret."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes += [cause, *getattr(cause, "exceptions", ())[:1]]
    known = (why for kind, why in _UNREACHABLE.items() if any(isinstance(one, kind) for one in causes))
    return next(known, "no connection could be made")


class ProxyFailed(Exception):
    """A proxy could not be used. The message follows the server's name, and never has the proxy's address."""


class ProxiedTransport(httpx2.AsyncBaseTransport):
    """Sends each request through the proxy that the environment names for it, or directly if there is none.

    httpx2's own reading of the variables sends loopback to the proxy too, and fails every request if any one
    variable is unusable. A request that should use a proxy never goes directly instead.
    """

    def __init__(self) -> None:
        self._direct = httpx2.AsyncHTTPTransport(limits=pool())
        self._by_proxy: dict[str, httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        proxies = getproxies_environment()
        scheme = request.url.scheme if request.url.scheme in proxies else "all"
        if scheme not in proxies or goes_directly(request.url, proxies.get("no", "")):
            return await self._direct.handle_async_request(request)
        transport = self._through(proxies[scheme], f"{scheme}_proxy")
        try:
            return await transport.handle_async_request(request)
        except httpx2.ProxyError:
            why = "the proxy refused the connection, or its user and password"
        except httpx2.ConnectError:
            why = "no connection could be made"
        except socksio.SOCKSError:
            why = "the proxy does not speak SOCKS5"
        raise ProxyFailed(f"could not be reached through the proxy in {scheme}_proxy: {why}")

    def _through(self, address: str, variable: str) -> httpx2.AsyncHTTPTransport:
        if address not in self._by_proxy:
            with suppress(httpx2.InvalidURL, ValueError):
                url = httpx2.URL(address.strip() if "://" in address else f"http://{address.strip()}")
                if url.host and "%" not in url.host and 0 < (url.port or 1) < 65536:
                    self._by_proxy[address] = httpx2.AsyncHTTPTransport(limits=pool(), proxy=url)
        if address not in self._by_proxy:
            raise ProxyFailed(
                f"was not called, because {variable} is not an address like http://proxy.example.com:3128 "
                "or socks5://proxy.example.com:1080"
            )
        return self._by_proxy[address]


def goes_directly(url: httpx2.URL, no_proxy: str) -> bool:
    """Whether the host is loopback, or is in `no_proxy` by name, domain, address or network."""
    host, entries = url.host.rstrip("."), no_proxy.replace(",", " ").split()
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        if address.is_loopback or address.is_unspecified:
            return True
        for entry in entries:
            with suppress(ValueError):
                if address in ipaddress.ip_network(entry.strip("[]"), strict=False):
                    return True
    names = ",".join(["localhost", *(entry.removeprefix("*") for entry in entries)])
    port = url.port or (443 if url.scheme == "https" else 80)
    return "*" in entries or bool(proxy_bypass_environment(f"{host}:{port}", {"no": names}))


class Unreadable(Exception):
    """A response is too large, or compressed. The message is worded to follow the server's name."""


def bound_body(response: httpx2.Response, limit: int) -> None:
    """Raises `Unreadable` if the body is compressed, or while it is read if it exceeds `limit` bytes."""
    if response.headers.get("Content-Encoding", "identity") != "identity":
        raise Unreadable("compressed its answer, although asked not to")
    response.stream = _Bounded(response.stream, limit)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, limit: int) -> None:
        self._stream, self._limit = stream, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > self._limit:
                raise Unreadable(f"answered with more than {self._limit:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
