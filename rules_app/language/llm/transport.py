"""One request to a model through `openai`, under a deadline and a size limit.

This module is slow to import, so it is loaded when a model is first used.
"""

import asyncio
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import httpx2
import openai

from rules_app.outbound import (
    BROKEN_OFF,
    TOO_LATE,
    Loop,
    ProxiedTransport,
    ProxyFailed,
    Unreadable,
    bound_body,
    why_unreachable,
)

from .endpoints import CHAT, Endpoint

MAX_BYTES = 1_000_000

# `openai` adds a key, an organisation and other headers from the environment. Only these go out, with the
# credentials of the endpoint that the current task is calling.
_HEADERS = {"host", "accept", "content-length", "content-type", "user-agent"}
_credentials: ContextVar[Mapping[str, str]] = ContextVar("credentials")


@dataclass(frozen=True)
class Response:
    """An endpoint's response. If none came, `status` is 0 and `failure` says why."""

    status: int = 0
    body: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    failure: str = ""
    broke_off: bool = False


def _make_http() -> httpx2.AsyncClient:
    http = httpx2.AsyncClient(
        timeout=None,
        transport=ProxiedTransport(),
        trust_env=False,
        event_hooks={"request": [_set_headers], "response": [_bound_body]},
    )
    _client(http, "")  # The first client imports much of `openai`, so do that outside any deadline.
    return http


_loop = Loop("models", _make_http)
start = _loop.start


def post(endpoint: Endpoint, request: dict[str, Any], seconds: float, operation: str = CHAT) -> Response:
    return _loop.run(lambda http: _post(http, endpoint, request, seconds, operation))


@lru_cache(maxsize=64)
def _client(http: httpx2.AsyncClient, base_url: str) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(
        base_url=base_url, api_key="unused", max_retries=0, timeout=None, http_client=http
    )


async def _set_headers(request: httpx2.Request) -> None:
    for name in request.headers.keys() - _HEADERS:
        del request.headers[name]
    request.headers.update({"Accept-Encoding": "identity", **_credentials.get()})


async def _bound_body(response: httpx2.Response) -> None:
    bound_body(response, MAX_BYTES)


async def _post(
    http: httpx2.AsyncClient, endpoint: Endpoint, request: dict[str, Any], seconds: float, operation: str
) -> Response:
    try:
        _credentials.set(endpoint.credentials)
        base_url, query = endpoint.address(operation)
        async with asyncio.timeout(seconds):
            response = await _client(http, base_url).post(
                operation, body=request, cast_to=httpx2.Response, options={"params": query}
            )
    except openai.APIStatusError as error:
        response = error.response
    except TimeoutError:
        return Response(failure=f"{TOO_LATE} (timeout after {seconds:.1f} s)")
    except Exception as error:  # A bad URL or key can raise any exception, whose message may hold the key.
        return _failure(error.__cause__ if isinstance(error, openai.APIConnectionError) else error)
    return Response(response.status_code, response.content.decode(errors="replace"), response.headers)


def _failure(error: BaseException | None) -> Response:
    if isinstance(error, Unreadable | ProxyFailed):
        return Response(failure=str(error))
    if isinstance(error, BROKEN_OFF):
        return Response(failure="broke off its answer", broke_off=True)
    if isinstance(error, httpx2.ConnectError):
        return Response(failure=f"could not be reached, because {why_unreachable(error)}")
    return Response(failure=f"could not be reached ({type(error).__name__})")
