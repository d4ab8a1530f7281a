"""The MCP server behind the proxy: how it is reached, and how that can fail."""

import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp import MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import INTERNAL_ERROR

from console.client.transport import LOOPBACK

# The HTTP statuses of the responses to the request that is being sent.
http_statuses: ContextVar[list[int]] = ContextVar("statuses")


class NotSent(MCPError):
    """The request certainly did not reach the server."""

    def __init__(self, why: str) -> None:
        super().__init__(INTERNAL_ERROR, f"The MCP server behind Interlock cannot be reached: {why}")


class Lost(MCPError):
    """The request may have reached the server, whose answer never came."""

    def __init__(self) -> None:
        super().__init__(INTERNAL_ERROR, "The MCP server behind Interlock went away before it answered.")


@dataclass(frozen=True)
class Upstream:
    """A `command` to start, or a `url` with the `headers` to send to it."""

    command: Sequence[str] = ()
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def identity(self) -> list[str]:
        """What tells this server from another. A command's arguments may be relative paths."""
        return [self.url] if self.url else [os.path.realpath(os.curdir), *self.command]

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        if not self.url:
            # With Interlock's key, a server could confirm its own calls.
            env = {name: value for name, value in os.environ.items() if not name.startswith("INTERLOCK_")}
            program, *arguments = self.command
            async with stdio_client(
                StdioServerParameters(command=program, args=arguments, env=env)
            ) as streams:
                yield streams
            return
        async with (
            httpx2.AsyncClient(
                headers=self.headers,
                timeout=httpx2.Timeout(30, read=None),
                event_hooks={"response": [_note_status]},
                limits=httpx2.Limits(max_connections=None),
                trust_env=urlsplit(self.url).hostname not in LOOPBACK,
            ) as http,
            streamable_http_client(
                self.url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams


async def _note_status(response: httpx2.Response) -> None:
    http_statuses.get([]).append(response.status_code)
