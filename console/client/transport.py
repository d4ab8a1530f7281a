"""HTTP calls to the gate, with retries. Every attempt at one call has the same idempotency key."""

import asyncio
import random
import re
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

import httpx2

from .answers import Answer, Data, read_answer
from .errors import ApiError, InterlockError, Unavailable
from .tracing import traced
from .values import dumps, loads

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30
_TEMPORARY = (429, 502, 503, 504)
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Transport(ABC):
    max_body_bytes = 1_000_000

    def __init__(self, url: str, agent: str, key: str, timeout: float, retries: int) -> None:
        self.base, self._key, self._retries = _base(url, agent), key.strip(), retries
        self._agent = agent
        if not re.fullmatch(r"[!-~]+", self._key):
            raise ValueError("The API key is empty, or contains spaces or characters that are not ASCII.")
        if not timeout > 0 or retries < 0:
            raise ValueError("`timeout` must be above 0, and `retries` at least 0.")
        self._open(
            base_url=self.base,
            headers={"Authorization": f"Bearer {self._key}", "Accept": "application/json"},
            timeout=timeout,
            follow_redirects=False,
            trust_env=urlsplit(url).hostname not in LOOPBACK,
        )

    @abstractmethod
    def _open(self, **options: Any) -> None: ...

    @abstractmethod
    async def _send(self, method: str, route: str, **options: Any) -> httpx2.Response: ...

    @abstractmethod
    async def pause(self, seconds: float) -> None: ...

    async def get(self, route: str) -> Answer:
        return self._read(await self._send_with_retries("GET", route), own_key=False)

    async def post(self, route: str, body: Data, key: str | None) -> Answer:
        async def call() -> Answer:
            return self._read(await self._post(route, body, key), bool(key))

        return await traced(self._agent, route, body, call)

    async def tell(self, route: str, body: Data) -> None:
        """Posts to a route that gives no `Answer`."""
        if (response := await self._post(route, body, None)).status_code != 200:
            raise self._failure(response)

    async def ask(self, route: str, body: Data, key: str) -> Any:
        """Posts to a route that gives no `Answer`, and returns one `key` of what it does give."""
        if (response := await self._post(route, body, None)).status_code == 200:
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                return loads(response.content)[key]
        raise self._failure(response)

    async def _post(self, route: str, body: Data, key: str | None) -> httpx2.Response:
        if key is not None and not re.fullmatch(r"[!-~]{1,255}", key):
            raise ValueError("An idempotency key is 1 to 255 ASCII characters, with no spaces.")
        content = dumps({name: value for name, value in body.items() if value is not None}).encode()
        if len(content) > self.max_body_bytes:
            # The console would hang up before it had all of it, which looks like being away.
            raise ApiError(413, "too_large", f"The body is larger than {self.max_body_bytes:,} bytes.")
        headers = {"Content-Type": "application/json", "Idempotency-Key": key or str(uuid4())}
        return await self._send_with_retries("POST", route, content=content, headers=headers)

    async def _send_with_retries(self, method: str, route: str, **options: Any) -> httpx2.Response:
        for attempt in range(self._retries + 1):
            pause = min(FIRST_PAUSE_SECONDS * 2**attempt, 8) * random.uniform(0.5, 1)
            try:
                response = await self._send(method, route, **options)
            except httpx2.RequestError as error:
                cause = f"{type(error).__name__}: {error}"
            else:
                code = _error_in(response).get("code", "")
                if response.status_code not in _TEMPORARY and code != "in_progress":
                    return response
                cause, pause = f"{response.status_code} {code}".strip(), max(pause, _retry_after(response))
            if attempt == self._retries or pause > LONGEST_PAUSE_SECONDS:
                break
            await self.pause(pause)
        raise Unavailable(self._without_key(f"Interlock gave no answer at {self.base} ({cause})."))

    def _read(self, response: httpx2.Response, own_key: bool) -> Answer:
        if response.status_code == 200:
            replayed = own_key and response.headers.get("Idempotent-Replayed") == "true"
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                return read_answer(loads(response.content), replayed=replayed)
        raise self._failure(response)

    def _failure(self, response: httpx2.Response) -> InterlockError:
        status, error = response.status_code, _error_in(response)
        if 400 <= status < 500 and error:
            code, message = (self._without_key(str(error.get(name, ""))) for name in ("code", "error"))
            return ApiError(status, code, message, error.get("request_id"))
        if status == 413:
            return ApiError(status, "too_large", "A proxy rejected the body as too large.")
        hint = "The console failed." if status >= 500 else "Check the address."
        what = (
            "a redirect, which is never followed" if 300 <= status < 400 else "a body that is not the gate's"
        )
        return Unavailable(f"{self.base} gave a {status} with {what}. {hint}")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]")


class BlockingTransport(Transport):
    def _open(self, **options: Any) -> None:
        self.http = httpx2.Client(**options)

    async def _send(self, method: str, route: str, **options: Any) -> httpx2.Response:
        return self.http.request(method, route, **options)

    async def pause(self, seconds: float) -> None:
        time.sleep(seconds)


class AsyncTransport(Transport):
    def _open(self, **options: Any) -> None:
        self.http = httpx2.AsyncClient(**options)

    async def _send(self, method: str, route: str, **options: Any) -> httpx2.Response:
        return await self.http.request(method, route, **options)

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def _base(url: str, agent: str) -> str:
    """The agent's base URL. No error repeats an argument, since the key may have been passed by mistake."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"[@?#\s]", url):
        raise ValueError("The URL must be only the console's address, such as https://interlock.example.com.")
    if not re.fullmatch(r"[-\w]{1,50}", agent, re.ASCII):
        raise ValueError("The agent must be given by its slug, such as refund-desk.")
    return f"{url.rstrip('/')}/api/v1/agents/{agent}/"


def _error_in(response: httpx2.Response) -> Data:
    with suppress(ValueError, RecursionError):
        if response.status_code >= 400 and isinstance(body := loads(response.content), dict):
            return body if "error" in body else {}
    return {}


def _retry_after(response: httpx2.Response) -> float:
    text = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(text)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).timestamp() - time.time()
    return 0
