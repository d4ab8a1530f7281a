"""Why a request to a model failed.

A provider's message may repeat a key or a customer's words. So it is only matched, and a fault is described
by a fixed phrase and the provider's error code.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .transport import Response


class Reason(StrEnum):
    OUT_OF_ROOM = "the answer was cut short"
    BAD_GENERATION = "the answer did not fit the schema"
    QUOTA = "its quota or credit is used up"
    FILTER = "its content filter blocked the request"
    KEY = "it does not accept the API key"
    RATE = "its rate limit was reached"
    NO_MODEL = "it has no such model or deployment"
    TOO_LONG = "the prompt is too long for the model"
    PROXY = "the proxy wants a user and password"
    BUSY = "it is overloaded"


_SIGNS = {
    Reason.OUT_OF_ROOM: "max.completion.tokens reached|output limit was reached",
    Reason.BAD_GENERATION: "json_validate_failed|output_parse_failed|failed to (generate|validate) json",
    Reason.QUOTA: "insufficient.(quota|balance|credit)|current quota|credit balance|billing_|arrearage",
    Reason.FILTER: "content.(filter|policy|management)|responsibleai|data.?inspection|moderation",
    Reason.KEY: "api.?key|subscription key|authenticat|unauthori[sz]ed",
    Reason.NO_MODEL: r"(model|deployment).?not.?found|no such model|model\b.{0,200}not (found|exist)",
    Reason.TOO_LONG: "context.(length|window|size)|prompt is too long",
    Reason.BUSY: "overloaded",
}
_BY_STATUS = {402: Reason.QUOTA, 407: Reason.PROXY}
# The parts of an error that explain it. Others, such as `input` and `failed_generation`, repeat content.
_EXPLAINING = (
    "error",
    "errors",
    "detail",
    "message",
    "msg",
    "code",
    "type",
    "param",
    "loc",
    "metadata",
    "raw",
)
_CODE = re.compile(r"[A-Za-z]+([_.][A-Za-z]+)+|([A-Z][a-z]+){2,}")
_MAX_CODE = 50
_MAX_WORDS = 4000


@dataclass(frozen=True)
class Fault:
    """`problem` is safe to show, and is worded to follow the provider's name. `words` are not safe."""

    status: int
    problem: str
    reason: Reason | None = None
    words: str = ""
    may_pass: bool = False

    @property
    def is_rejection(self) -> bool:
        """Whether the request's parameters may be to blame."""
        return self.status in (400, 422) and self.reason in (None, Reason.TOO_LONG)


def fault_in(response: "Response") -> Fault | None:
    if response.failure:
        return Fault(0, response.failure, may_pass=response.broke_off)
    try:
        data = json.loads(response.body)
    except (ValueError, RecursionError):
        data = response.body
    error = data[0] if isinstance(data, list) and data else data
    error = error.get("error") or error if isinstance(error, dict) else None
    details, status = error if isinstance(error, dict) else {}, response.status
    if status == 200:
        # A router that has already sent its 200 reports a later failure in the body.
        if not (isinstance(data, dict) and data.get("error") and not data.get("choices")):
            return None
        status = details["code"] if details.get("code") in range(400, 600) else 502
    words = " ".join(_explanations(data))[:_MAX_WORDS].lower()
    if str(details.get("failed_generation")).startswith("max completion tokens"):
        words += " max completion tokens reached"
    reason, code = _reason(status, words), _code(details)
    problem = f"answered with status {status}" + f" ({code})" * bool(code) + f": {reason}" * bool(reason)
    return Fault(
        status, problem, reason, words, reason == Reason.RATE or (status >= 500 and _is_brief(reason))
    )


def _is_brief(reason: Reason | None) -> bool:
    return reason not in (Reason.QUOTA, Reason.FILTER, Reason.TOO_LONG)


def _reason(status: int, words: str) -> Reason | None:
    found = _BY_STATUS.get(status) or next((why for why in _SIGNS if re.search(_SIGNS[why], words)), None)
    if status == 429 and found != Reason.QUOTA:
        return Reason.RATE
    return found or (Reason.KEY if status in (401, 403) and re.search("key|token", words) else None)


def _code(details: dict[str, Any]) -> str:
    codes = (details.get(name) for name in ("code", "status", "type"))
    return next(
        (
            code
            for code in codes
            if isinstance(code, str) and len(code) <= _MAX_CODE and _CODE.fullmatch(code)
        ),
        "",
    )


def _explanations(part: Any, depth: int = 6) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif depth and isinstance(part, list | dict):
        for inner in part if isinstance(part, list) else map(part.get, _EXPLAINING):
            yield from _explanations(inner, depth - 1)
