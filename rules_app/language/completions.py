"""Reading what an endpoint sent back, trusting none of its shape."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_MAX_TOKENS = 10**9


@dataclass(frozen=True)
class Completion:
    """`output_tokens` leaves out those spent on reasoning."""

    raw: str = ""
    problem: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0

    @property
    def text(self) -> str:
        return _THOUGHTS.sub("", self.raw).strip()


def read_completion(body: str) -> Completion:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        data = None
    message = _at(data, "choices", 0, "message")
    if not isinstance(message, dict):
        return Completion(body, "it is not a chat completion")
    raw, problem = _words(message, _at(data, "choices", 0, "finish_reason"))
    reasoning = _count(data, "completion_tokens_details", "reasoning_tokens")
    output = _count(data, "completion_tokens")
    # Most endpoints count reasoning within the completion. A smaller count shows one that does not.
    spoken = output - reasoning if output >= reasoning else output
    return Completion(raw, problem, _count(data, "prompt_tokens"), spoken, reasoning)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks us to wait."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        return None if math.isnan(seconds) else max(0, seconds)
    try:
        until = parsedate_to_datetime(headers.get("retry-after", ""))
    except (ValueError, OverflowError):
        return None
    return max(0, (until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def _words(message: dict[str, Any], finish: object) -> tuple[str, str]:
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(text for part in content if isinstance(text := _at(part, "text"), str))
    text = content if isinstance(content, str) else ""
    if message.get("refusal") or finish == "content_filter":
        return str(message.get("refusal") or text), "the model refused"
    if finish == "length":
        return text, "it was cut short"
    if calls := message.get("tool_calls") or message.get("function_call"):
        return text or json.dumps(calls), "it calls a tool, although none was offered"
    return text, "" if text.strip() else "it is empty"


def _at(data: Any, *path: str | int) -> Any:
    try:
        for key in path:
            data = data[key]
    except (LookupError, TypeError):
        return None
    return data


def _count(data: Any, *path: str) -> int:
    count = _at(data, "usage", *path)
    return count if type(count) is int and 0 <= count <= _MAX_TOKENS else 0
