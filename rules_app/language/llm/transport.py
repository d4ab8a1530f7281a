"""One request to a model through `openai`, under a deadline and a size limit.

This module is slow to import, so it is loaded when a model is first used.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import httpx2
import openai

from rules_app.outbound import BROKEN_OFF, TOO_LATE, Loop, Unreadable, bound_body, pool

MAX_BYTES = 1_000_000

# `openai` adds an organisation, a project and other headers from the environment. Only these go out.
_HEADERS = {"host", "accept", "authorization", "content-length", "content-type", "user-agent"}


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
        timeout=None, limits=pool(), event_hooks={"request": [_strip_headers], "response": [_bound_body]}
    )
    _client(http, "", "")  # The first client imports much of `openai`, so do that outside any deadline.
    return http


_loop = Loop("models", _make_http)
start = _loop.start


def post(
    base_url: str, api_key: str, request: dict[str, Any], seconds: float, path: str = "/chat/completions"
) -> Response:
    return _loop.run(lambda http: _post(http, base_url, api_key, request, seconds, path))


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
    bound_body(response, MAX_BYTES)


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
        return Response(failure=TOO_LATE)
    except Exception as error:  # A bad URL or key can raise any exception, whose message may hold the key.
        return _failure(error.__cause__ if isinstance(error, openai.APIConnectionError) else error)
    return Response(response.status_code, response.content.decode(errors="replace"), response.headers)


def _failure(error: BaseException | None) -> Response:
    if isinstance(error, Unreadable):
        return Response(failure=str(error))
    if isinstance(error, BROKEN_OFF):
        return Response(failure="broke off its answer", broke_off=True)
    return Response(failure=f"could not be reached ({type(error).__name__})")
