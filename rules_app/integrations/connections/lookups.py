"""Live lookups for one decision. Nothing is cached, and all of them share one deadline."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
from uuid import UUID

import httpx2
from django.conf import settings

from rules_app import engine
from rules_app.models import Agent, Connection
from rules_app.models.encryption import WrongKey

from .built_in import LOOKUPS
from .results import error_in_lookup
from .services import connections_for
from .transport import Answer, Failure, exchange, note_health, prepare

_GRAPHQL_KEYS = {"data", "errors", "extensions"}
_NOT_THE_SHOP = (
    "answered 404 with a page and not JSON, as a proxy or a wrong address does; if the shop itself "
    "answers so for what it does not have, an administrator can say that on the connection"
)


class LiveLookups:
    """Fetches an agent's lookups for the engine, as plain data, and keeps the answers and the time spent."""

    def __init__(self, agent: Agent, seconds: float | None = None, run_id: UUID | None = None) -> None:
        self._agent, self._run_id = agent, run_id
        self._seconds: float = seconds or settings.INTERLOCK_LOOKUP_SECONDS
        self.answers: dict[engine.Call, Any] = {}
        self.seconds_spent = 0.0

    def __call__(self, calls: Sequence[engine.Call]) -> list[Any]:
        results: dict[engine.Call, Any] = {}
        requests: dict[engine.Call, httpx2.Request] = {}
        for call in calls:
            if call.tool and not call.connection:
                name = engine.quote(call.tool.name)
                results[call] = engine.Unavailable(f"only the agent can run its tool {name}")
                continue
            if call.post and not self._may_post(call.connection):
                results[call] = _unavailable(call, "does not let lookups POST; an administrator can allow it")
                continue
            if call.connection in LOOKUPS:
                results[call] = engine.plain_answer(LOOKUPS[call.connection](self._run_id, call.path))
                continue
            try:
                method, body = ("POST", call.post.written.encode()) if call.post else ("GET", None)
                requests[call] = prepare(self._connections[call.connection], method, call.path, body)
            except KeyError:
                why = "is not set up for this agent; an administrator can add it"
                results[call] = _unavailable(call, why)
            except (WrongKey, httpx2.InvalidURL) as error:
                results[call] = _unavailable(call, f"cannot be used: {error}")
        started = time.monotonic()
        seconds_left = self._seconds - self.seconds_spent
        answers = exchange([*requests.values()], seconds=seconds_left, limit=settings.INTERLOCK_LOOKUP_BYTES)
        self.seconds_spent += time.monotonic() - started
        for call, answer in zip(requests, answers, strict=True):
            results[call] = _result(call, answer, self._connections[call.connection])
        self.answers |= results
        return [results[call] for call in calls]

    def _may_post(self, name: str) -> bool:
        """A connection that is not set up is reported as that."""
        return name not in LOOKUPS and (name not in self._connections or self._connections[name].post_lookups)

    @cached_property
    def _connections(self) -> dict[str, Connection]:
        return connections_for(self._agent)


def _result(call: engine.Call, answer: Answer | Failure, connection: Connection) -> Any:
    if isinstance(answer, Answer) and answer.status == 404 and not connection.html_404 and is_page(answer):
        answer = Failure(_NOT_THE_SHOP)
    note_health(call.connection, answer)
    if isinstance(answer, Failure):
        return _unavailable(call, answer.why)
    if answer.status == 404:
        return _not_found(call, answer)
    if answer.status != 200:
        return _unavailable(call, f"answered with status {answer.status}")
    try:
        value = engine.parse_scrubbed(answer.body)
    except engine.InvalidValue as error:
        return _unavailable(call, f"gave an answer that cannot be read: {error}")
    if why := _incomplete(value, call.post):
        return _unavailable(call, why)
    return _unavailable(call, "answered with an error in place of data") if error_in_lookup(value) else value


def _not_found(call: engine.Call, answer: Answer) -> engine.Unavailable | None:
    """A GET's path names the record. A POST's names a service, so its 404 may mean that is gone."""
    if call.post is None:
        return None
    words = "" if call.post.is_graphql else call.post.not_found.casefold()
    if words and words in answer.body.decode(errors="replace").casefold():
        return None
    hint = "" if call.post.is_graphql else "; if that means no such record, give its words as `not_found`"
    return _unavailable(call, f"answered a POST with status 404{hint}")


def _incomplete(value: Any, post: engine.Post | None) -> str:
    """Why a 200 from a GraphQL or search API cannot be used. Both leave out what they failed to read."""
    parts = value if isinstance(value, dict) else {}
    is_graphql = post.is_graphql if post else "data" in parts and parts.keys() <= _GRAPHQL_KEYS
    if parts.get("errors") and (is_graphql or post):
        return "answered with `errors`"
    if post and is_graphql and not isinstance(parts.get("data"), dict):
        return "gave a GraphQL answer with no `data`"
    shards = parts.get("_shards")
    if post and (
        parts.get("timed_out") is True
        or parts.get("incomplete_results") is True
        or (isinstance(shards, dict) and shards.get("failed"))
    ):
        return "gave only part of its results"
    return ""


def is_page(answer: Answer) -> bool:
    """Whether an answer is a web page, as from a proxy. An API answers in JSON, or with no body."""
    with suppress(engine.InvalidValue):
        value = engine.parse_json(answer.body)
        return "html" in answer.content_type and not isinstance(value, dict | list)
    return bool(answer.body.strip())


def _unavailable(call: engine.Call, why: str) -> engine.Unavailable:
    return engine.Unavailable(f"the connection {engine.quote(call.connection)} {why}")
