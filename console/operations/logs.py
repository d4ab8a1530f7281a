"""Log formats. A line names a request by its id, and never has a call's content or an exception's text."""

import json
import logging
import time
import traceback
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from audit_app.recording.masks import without_personal_values
from rules_app.health import current_request

_FIGURES = ("method", "route", "status", "milliseconds")

logger = logging.getLogger("interlock.access")


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_parts(record))


class Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        parts = _parts(record)
        about = f" (request {parts['request_id']})" if "request_id" in parts else ""
        line = f"{parts['at']} {parts['level']} {parts['logger']}: {parts['message']}{about}"
        return "\n  ".join([line, *parts.get("trace", ())])


def access(get_response: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Middleware that logs each request's route. The URL is left out, as it may hold a customer's values."""

    def logged(request: Any) -> Any:
        started, token = time.monotonic(), current_request.set("")
        response = get_response(request)
        taken = round(1000 * (time.monotonic() - started))
        figures = (request.method, _route(request), response.status_code, taken)
        logger.info("%s /%s %d in %d ms", *figures, extra=dict(zip(_FIGURES, figures, strict=True)))
        current_request.reset(token)
        return response

    return logged


def _parts(record: logging.LogRecord) -> dict[str, Any]:
    parts: dict[str, Any] = {
        "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": without_personal_values(_message(record)),
        **{name: vars(record)[name] for name in _FIGURES if name in vars(record)},
    }
    if request_id := current_request.get():
        parts["request_id"] = request_id
    if record.exc_info and record.exc_info[1]:
        parts["trace"] = list(_trace(record.exc_info[1]))
    return parts


def _message(record: logging.LogRecord) -> str:
    """Return the message. Django's lines about a request are replaced, as they quote its URL or headers."""
    request, status = vars(record).get("request"), vars(record).get("status_code")
    return f"{request.method} /{_route(request)} {status}" if request and status else record.getMessage()


def _route(request: Any) -> str:
    return str(request.resolver_match.route) if request.resolver_match else ""


def _trace(error: BaseException) -> Iterator[str]:
    """Yield each exception's type and stack, but not its message, which may quote a customer's value."""
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in seen:
        seen.append(cause)
        codes = (getattr(cause, name, None) for name in ("sqlstate", "sqlite_errorname", "errno"))
        kind = f"{type(cause).__module__}.{type(cause).__name__}"
        yield " ".join([kind, *(str(code) for code in codes if code)])
        # `extract_tb` would read each frame's source file, and keep it in memory for good.
        for frame, line in reversed(list(traceback.walk_tb(cause.__traceback__))):
            yield f"  at {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
        cause = cause.__cause__ or cause.__context__
