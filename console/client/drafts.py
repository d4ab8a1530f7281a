"""The calls that a `draft` key can make. Repeating one is safe: the console makes no second draft."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import httpx2

from .answers import Data
from .clients import blocking
from .transport import BlockingTransport
from .values import loads


class Drafts(BlockingTransport):
    """Each method returns the route's JSON, or raises `InterlockError`."""

    max_body_bytes = 20_000_000

    def __init__(self, url: str, agent: str, key: str, timeout: float = 120, retries: int = 2) -> None:
        super().__init__(url, agent, key, timeout, retries)

    def close(self) -> None:
        self.http.close()

    @blocking
    async def pull(self, version: int | None = None) -> Data:
        query = {} if version is None else {"version": version}
        return self._data(await self._send_with_retries("GET", "rulebook", params=query), "rulebook")

    @blocking
    async def has(self, digest: str, version: int | None = None) -> bool:
        """Whether a rulebook is one that the console has stored, or was sent."""
        query = {"digest": digest} | ({} if version is None else {"version": str(version)})
        return bool(
            self._data(await self._send_with_retries("GET", "rulebook", params=query), "known")["known"]
        )

    @blocking
    async def push(self, rulebook: Data, *, source: str | None = None, force: bool = False) -> Data:
        body = {"rulebook": rulebook, "source": source, "force": force}
        return self._data(await self._post("drafts", body, None), "created")

    @blocking
    async def add_tools(self, tools: Any, *, source: str | None = None, only: Iterable[str] = ()) -> Data:
        """`tools` is a list of definitions, a `tools/list` result or an OpenAPI document, or its text."""
        body = {"tools": tools, "source": source, "only": list(only)}
        return self._data(await self._post("drafts/tools", body, None), "created")

    def _data(self, response: httpx2.Response, expected: str) -> Data:
        with suppress(ValueError, RecursionError):
            data = loads(response.content)
            if response.status_code == 200 and isinstance(data, dict) and expected in data:
                return data
        raise self._failure(response)
