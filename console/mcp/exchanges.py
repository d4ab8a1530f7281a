"""One request of the client, from its arrival to its result, and what is said to the client meanwhile.

A modern client cannot be sent a request. It gets an `input_required` result, and sends its own request again
with the answers. So the work on a request runs in a task of its own, which outlives those rounds.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import anyio
from mcp import MCPError
from mcp.server.connection import Connection, allowed_log_levels
from mcp.server.context import ServerRequestContext
from mcp.shared.dispatcher import Outbound
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp_types import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from console.client.answers import Data

from .revisions import object_at, with_meta, without

Request = ServerRequestContext[Any, Any]

ANSWER_SECONDS = 3600
MAX_UNANSWERED = 1000
_STATE_PREFIX = "interlock."


# The SDK's public ways to write to a client take only its own models, which drop what they do not know.
def channel_of(request: Request) -> Outbound:
    return request.session._request_outbound


def connection_of(request: Request) -> Connection:
    return request.session._connection


class Abandoned(Exception):
    """The client has cancelled its request, gone away, or left a question unanswered."""


@dataclass(frozen=True)
class _Notice:
    method: str
    params: Data


@dataclass(frozen=True)
class _Questions:
    requests: Data
    answers: asyncio.Future[Data]


class Exchange:
    def __init__(self, request: Request) -> None:
        self.request = request  # The latest round's.
        self.method, self.params = request.method, dict(request.params or {})
        self.is_modern = request.protocol_version in MODERN_PROTOCOL_VERSIONS
        self.is_abandoned, self.has_client = False, True
        self._events: asyncio.Queue[_Notice | _Questions | MCPError | Data] = asyncio.Queue()
        self._scopes: set[anyio.CancelScope] = set()
        self._when_over: list[Callable[[bool], None]] = []

    @property
    def meta(self) -> Data:
        return object_at(self.request.params or {}, "_meta")

    def notify(self, method: str, params: Data) -> None:
        self._events.put_nowait(_Notice(method, params))

    def finish(self, outcome: Data | MCPError) -> None:
        self._events.put_nowait(outcome)

    def when_over(self, callback: Callable[[bool], None]) -> None:
        """`callback` is told whether the client was given the outcome."""
        self._when_over.append(callback)
        if not self.has_client:
            self._end(was_delivered=False)

    def _end(self, *, was_delivered: bool) -> None:
        while self._when_over:
            self._when_over.pop()(was_delivered)

    def abandon(self) -> None:
        self.is_abandoned = True
        for scope in self._scopes:
            scope.cancel()
        self.lose_client()

    def lose_client(self) -> None:
        """The outcome can no longer reach the client. This alone does not stop a tool that is running."""
        self.has_client = False
        self._end(was_delivered=False)

    @contextmanager
    def until_abandoned(self) -> Iterator[None]:
        """Only what runs in here is interrupted. A call to the gate never is, or a grant could be lost."""
        if not self.is_abandoned:
            with anyio.CancelScope() as scope:
                self._scopes.add(scope)
                try:
                    yield
                    return
                finally:
                    self._scopes.discard(scope)
        raise Abandoned

    async def ask(self, method: str, params: Data) -> Data:
        """Puts one request to the client. Raises `MCPError` if it gives no answer."""
        answer = (await self.ask_all({"interlock": {"method": method, "params": params}})).get("interlock")
        if not isinstance(answer, dict):
            raise MCPError(INVALID_REQUEST, f"The client did not answer `{method}`.")
        return answer

    async def ask_all(self, requests: Data) -> Data:
        """Takes `inputRequests`, and returns `inputResponses`."""
        with self.until_abandoned():
            if self.is_modern:
                questions = _Questions(requests, asyncio.get_running_loop().create_future())
                self._events.put_nowait(questions)
                return await questions.answers
            send = channel_of(self.request).send_raw_request
            return {key: await send(one["method"], one.get("params")) for key, one in requests.items()}

    async def relay(self, park: Callable[[asyncio.Future[Data]], str]) -> Data:
        """Passes events to the client until the round ends, with the result or with questions."""
        try:
            while True:
                match await self._events.get():
                    case _Notice(method, params):
                        await self._send(method, params)
                    case _Questions(requests, answers):
                        if not answers.done():
                            asked = {"inputRequests": requests} if requests else {}
                            return {"resultType": "input_required", "requestState": park(answers), **asked}
                    case outcome:
                        break
        except asyncio.CancelledError:
            self.abandon()
            raise
        self._end(was_delivered=True)
        if isinstance(outcome, MCPError):
            raise outcome
        return self._with_own_ids(outcome)

    async def _send(self, method: str, params: Data) -> None:
        if method == "notifications/progress":
            if (token := self.meta.get("progressToken")) is None:
                return
            params = params | {"progressToken": token}
        wanted = allowed_log_levels(self.request.protocol_version, self.meta)
        if method == "notifications/message" and params.get("level") not in wanted:
            return
        await channel_of(self.request).notify(method, self._with_own_ids(params) or None)

    def _with_own_ids(self, message: Data) -> Data:
        if SUBSCRIPTION_ID_META_KEY not in (meta := object_at(message, "_meta")):
            return message
        return with_meta(message, meta | {SUBSCRIPTION_ID_META_KEY: self.request.request_id})


@dataclass(frozen=True)
class _Parked:
    exchange: Exchange
    answers: asyncio.Future[Data]
    timer: asyncio.TimerHandle


class Unanswered:
    """One client's exchanges that wait for it to send its request again.

    A `requestState` is a random name for one of them. It holds nothing that could be altered, and is
    forgotten when it is used.
    """

    def __init__(self) -> None:
        self._parked: dict[str, _Parked] = {}

    def __len__(self) -> int:
        return len(self._parked)

    def is_continued_by(self, request: Request) -> bool:
        state = (request.params or {}).get("requestState")
        if state is None or request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            return False
        return request.method == "tools/call" or str(state).startswith(_STATE_PREFIX)

    def relay(self, exchange: Exchange) -> Awaitable[Data]:
        def park(answers: asyncio.Future[Data]) -> str:
            if len(self._parked) >= MAX_UNANSWERED:
                exchange.abandon()
                raise MCPError(
                    INTERNAL_ERROR, "Too many of this client's requests are waiting for its answers."
                )
            state = _STATE_PREFIX + secrets.token_urlsafe(32)
            timer = asyncio.get_running_loop().call_later(ANSWER_SECONDS, self._give_up, state)
            self._parked[state] = _Parked(exchange, answers, timer)
            return state

        return exchange.relay(park)

    def resume(self, request: Request) -> Exchange:
        params = dict(request.params or {})
        state = str(params["requestState"])
        parked = self._parked.get(state)
        if parked is None or _subject(parked.exchange.method, parked.exchange.params) != _subject(
            request.method, params
        ):
            raise MCPError(
                INVALID_PARAMS,
                "This requestState has been used, has expired, or belongs to another call. Nothing was run.",
            )
        self._parked.pop(state).timer.cancel()
        parked.exchange.request = request
        if not parked.answers.done():
            parked.answers.set_result(object_at(params, "inputResponses"))
        return parked.exchange

    def _give_up(self, state: str) -> None:
        self._parked.pop(state).exchange.abandon()


def _subject(method: str, params: Data) -> tuple[str, Data]:
    asked = without(params, "_meta", "requestState", "inputResponses")
    return method, asked | {"arguments": asked.get("arguments") or {}}
