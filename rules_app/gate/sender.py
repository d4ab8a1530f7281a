"""Sending one action over HTTP or to a Python handler. It is `failed` only if it certainly had no effect."""

import logging
import threading
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

import httpx2
from django.conf import settings
from django.db import connections

from rules_app import engine
from rules_app.handlers import Handler, NotDone, find_handler
from rules_app.integrations.connections.results import error_in_effect
from rules_app.integrations.connections.services import connections_for
from rules_app.integrations.connections.transport import Answer, exchange, note_health, prepare
from rules_app.models import Agent
from rules_app.models.encryption import WrongKey

from .arguments import as_arguments
from .states import Status

MAX_TEXT = 2000

Data = dict[str, Any]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sent:
    """The outcome of sending an action. `response` describes it for the record."""

    status: str
    result: Any = None
    response: str = ""


def describe(run: Data | None, params: Data) -> str:
    """Where an action is sent, in words for the record and the inbox."""
    if run is None or "python" in run:
        return f"the handler {run['python']}" if run else "nothing"
    if "connection" not in run:
        return "nothing"
    return f"{run['connection']}: {run['method'].upper()} {path_of(run, params) if 'path' in run else '?'}"


def path_of(run: Data, params: Data) -> str:
    """The path to call. A GET has no body, so the parameters that are not in its path go in its query."""
    named = as_arguments(
        {n: value for n, value in params.items() if n not in run["in_path"]}, run.get("naming", {})
    )
    rest = {name: value for name, value in named.items() if value is not None or "naming" not in run}
    if run["method"] != "get" or not rest:
        return str(run["path"])
    texts = {
        name: value if isinstance(value, str) else engine.dump_json(value) for name, value in rest.items()
    }
    return f"{run['path']}{'&' if '?' in run['path'] else '?'}{urlencode(texts, quote_via=quote)}"


def send(agent: Agent, run: Data | None, params: Data, key: str) -> Sent:
    if run is None:
        return _not_sent("the action has no `run`, so Interlock cannot run it")
    if "fault" in run:
        return _not_sent(run["fault"])
    if "python" in run:
        return _call_handler(run["python"], as_arguments(params, run.get("naming", {})), key)
    return _send_http(agent, run, params, key)


def _body(run: Data, params: Data) -> bytes:
    """The JSON body. A parameter that has its own naming and is in the path is not sent again here."""
    naming = run.get("naming", {})
    rest = {name: value for name, value in params.items() if name not in naming or name not in run["in_path"]}
    return engine.dump_json(as_arguments(rest, naming)).encode()


def _not_sent(why: str) -> Sent:
    return Sent(Status.FAILED, response=f"Not sent: {why}")


def _send_http(agent: Agent, run: Data, params: Data, key: str) -> Sent:
    connection = connections_for(agent).get(run["connection"])
    if connection is None:
        return _not_sent(f"the connection {engine.quote(run['connection'])} is not set up for this agent")
    body = None if run["method"] == "get" else _body(run, params)
    try:
        request = prepare(
            connection, run["method"].upper(), path_of(run, params), body, {"Idempotency-Key": key}
        )
    except (WrongKey, httpx2.InvalidURL) as error:
        return _not_sent(f"the connection cannot be used: {error}")
    seconds, limit = settings.INTERLOCK_ACTION_SECONDS, settings.INTERLOCK_LOOKUP_BYTES
    (answer,) = exchange([request], seconds=seconds, limit=limit, once=True)
    note_health(connection.name, answer)
    if isinstance(answer, Answer):
        return Sent(_status_for(answer.status), _result(answer.body), f"HTTP {answer.status}")
    if answer.status:
        # The body that was lost may have been an error.
        status = Status.FAILED if _status_for(answer.status) == Status.FAILED else Status.UNKNOWN
        return Sent(status, response=f"HTTP {answer.status}, but the server {answer.why}")
    return (
        _not_sent(f"the server {answer.why}")
        if answer.unsent
        else Sent(Status.UNKNOWN, response=f"The server {answer.why}")
    )


def _status_for(status: int) -> str:
    """A redirect may follow an effect, and a proxy may send 408 after forwarding, so both are unknown."""
    if 200 <= status < 300:
        return Status.SUCCEEDED
    return Status.FAILED if 400 <= status < 500 and status != 408 else Status.UNKNOWN


def _result(body: bytes) -> Any:
    try:
        return engine.scrub(engine.parse_json(body))
    except engine.InvalidValue:
        return engine.scrub(body[:MAX_TEXT].decode(errors="replace")) or None


def _call_handler(name: str, params: Data, key: str) -> Sent:
    try:
        handler = find_handler(name)
    except Exception:
        logger.exception("The handler %s cannot be loaded", name)
        return _not_sent(f"the handler {engine.quote(name)} cannot be loaded; the server's log has the cause")
    if handler is None:
        return _not_sent(f"no handler is registered as {engine.quote(name)}")
    sent: Future[Sent] = Future()
    threading.Thread(target=lambda: sent.set_result(_invoke(handler, params, key)), daemon=True).start()
    try:
        return sent.result(settings.INTERLOCK_ACTION_SECONDS)
    except TimeoutError:
        return Sent(Status.UNKNOWN, response="The handler did not return in time")


def _invoke(handler: Handler, params: Data, key: str) -> Sent:
    try:
        returned = handler(deepcopy(params), key)
    except NotDone as refusal:
        return Sent(Status.FAILED, engine.scrub(str(refusal)[:MAX_TEXT]), "The handler declined")
    except Exception as error:
        return Sent(
            Status.UNKNOWN, engine.scrub(str(error)[:MAX_TEXT]), f"The handler raised {type(error).__name__}"
        )
    finally:
        connections.close_all()
    try:
        return Sent(Status.SUCCEEDED, engine.check_plain(engine.scrub(returned)), "The handler returned")
    except (engine.InvalidValue, RecursionError):
        status = (
            Status.UNKNOWN if error_in_effect(getattr(returned, "__dict__", returned)) else Status.SUCCEEDED
        )
        return Sent(status, response="The handler returned something that is not JSON data")
