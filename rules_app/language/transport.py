"""One request to a model through `openai`, under a deadline and a size limit.

Calls run on one event loop per process, because only cancellation can bound a server that answers a
byte at a time. This module is slow to import, so it is loaded when a model is first used.
"""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import httpx2
import openai

MAX_BYTES = 1_000_000

# `openai` adds an organisation, a project and other headers from the environment. Only these go out.
_HEADERS = {"host", "accept", "authorization", "content-length", "content-type", "user-agent"}
_starting = threading.Lock()


@dataclass(frozen=True)
class Response:
    """With no status, `failure` says what went wrong."""

    status: int = 0
    body: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    failure: str = ""
    broke_off: bool = False


class _Unreadable(Exception):
    pass


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_BYTES:
                raise _Unreadable(f"answered with more than {MAX_BYTES:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def start() -> tuple[asyncio.AbstractEventLoop, httpx2.AsyncClient]:
    with _starting:
        return _start(os.getpid())


def post(
    base_url: str, api_key: str, request: dict[str, Any], seconds: float, path: str = "/chat/completions"
) -> Response:
    loop, http = start()
    return asyncio.run_coroutine_threadsafe(
        _post(http, base_url, api_key, request, seconds, path), loop
    ).result()


@cache
def _start(process: int) -> tuple[asyncio.AbstractEventLoop, httpx2.AsyncClient]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    http = httpx2.AsyncClient(
        timeout=None,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        event_hooks={"request": [_strip_headers], "response": [_bound_body]},
    )
    _client(http, "", "")  # The first one imports much of `openai`; no deadline should pay for that.
    return loop, http


@lru_cache(maxsize=64)
def _client(http: httpx2.AsyncClient, base_url: str, api_key: str) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(
        base_url=base_url, api_key=api_key or "unused", max_retries=0, timeout=None, http_client=http
    )


async def _strip_headers(request: httpx2.Request) -> None:
    for name in request.headers.keys() - _HEADERS:
        del request.headers[name]
    request.headers["Accept-Encoding"] = "identity"


async def _bound_body(response: httpx2.Response) -> None:
    if response.headers.get("Content-Encoding", "identity") != "identity":
        raise _Unreadable("compressed its answer, although asked not to")
    response.stream = _Bounded(response.stream)


async def _post(
    http: httpx2.AsyncClient, base_url: str, api_key: str, request: dict[str, Any], seconds: float, path: str
) -> Response:
    headers: dict[str, Any] = {"Authorization": f"Bearer {api_key}" if api_key else openai.omit}
    try:
        async with asyncio.timeout(seconds):
            response = await _client(http, base_url, api_key).post(
                path, body=request, cast_to=httpx2.Response, options={"headers": headers}
            )
    except openai.APIStatusError as error:
        response = error.response
    except TimeoutError:
        return Response(failure="did not answer in time")
    except Exception as error:  # A bad URL or key raises what it likes, and its message may hold the key.
        return _failure(error.__cause__ if isinstance(error, openai.APIConnectionError) else error)
    return Response(response.status_code, response.content.decode(errors="replace"), response.headers)


def _failure(error: BaseException | None) -> Response:
    if isinstance(error, _Unreadable):
        return Response(failure=str(error))
    if isinstance(error, httpx2.RemoteProtocolError | httpx2.ReadError | httpx2.WriteError):
        return Response(failure="broke off its answer", broke_off=True)
    return Response(failure=f"could not be reached ({type(error).__name__})")
