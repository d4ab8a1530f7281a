"""Parsing an endpoint's response to a chat request. No part of its shape is assumed."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from ..text import HAN
from .json_text import is_still_thinking, without_thinking

CUT_SHORT = "it was cut short"
FILTERED = "the provider's content filter blocked it"

_MAX_TOKENS = 10**9
_CUT_SHORT = re.compile("length|max.*tokens|context|error|abort|insufficient|timeout", re.IGNORECASE)

# No model has a smaller context window, so a lower token count is no sign that a prompt was cut.
SMALLEST_WINDOW = 500
_PUNCTUATION = r"!-/:-@\[-`{-~"
# A word, a run of punctuation, or a few Chinese or Japanese characters. Each takes about a token or more.
_PIECE = re.compile(rf"[{HAN}]{{1,3}}|[{_PUNCTUATION}]{{1,64}}|[^\s{_PUNCTUATION}{HAN}]{{1,12}}")
_MOST_BYTES_PER_TOKEN = 7
_NEAR_THE_WINDOW = 8


@dataclass(frozen=True)
class Completion:
    """A model's answer. `problem` says why it cannot be used. `output_tokens` leaves out reasoning."""

    raw: str = ""
    problem: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0

    @property
    def text(self) -> str:
        return without_thinking(self.raw)


def read_completion(body: str) -> Completion:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        data = None
    message = _at(data, "choices", 0, "message")
    if not isinstance(message, dict):
        return Completion(body, "it is not a chat completion")
    raw, problem = _text_and_problem(message, _at(data, "choices", 0, "finish_reason"))
    reasoning = _count(data, "completion_tokens_details", "reasoning_tokens")
    output = _count(data, "completion_tokens")
    # Most endpoints count reasoning within the completion. If the count is lower, this one does not.
    answered = output - reasoning if output >= reasoning else output
    # Likewise for the part of the prompt that was cached.
    prompt = _count(data, "prompt_tokens")
    cached = _count(data, "prompt_tokens_details", "cached_tokens") or _count(data, "cache_read_input_tokens")
    return Completion(raw, problem, prompt if prompt >= cached else prompt + cached, answered, reasoning)


def was_cut(prompt: str, input_tokens: int) -> bool:
    """Whether the endpoint counted too few tokens to have read the whole prompt.

    Some endpoints cut a long prompt with no error. Tokenizers differ, so the count must be far too low, or
    somewhat low and also close to a power of two, as context windows are.
    """
    if input_tokens < SMALLEST_WINDOW:
        return False
    pieces = len(_PIECE.findall(prompt))
    if abs(input_tokens - 2 ** round(math.log2(input_tokens))) <= _NEAR_THE_WINDOW:
        return input_tokens < 0.8 * pieces
    return input_tokens < min(pieces / 2, len(prompt.encode()) / _MOST_BYTES_PER_TOKEN)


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


def _text_and_problem(message: dict[str, Any], finish: object) -> tuple[str, str]:
    content = message.get("content")
    if isinstance(content, list):
        spoken = (part for part in content if _at(part, "type") not in ("thinking", "reasoning"))
        content = "".join(text for part in spoken if isinstance(text := _at(part, "text"), str))
    text = content if isinstance(content, str) else ""
    if finish == "content_filter":
        return text, FILTERED
    if message.get("refusal"):
        return str(message["refusal"]), "the model refused"
    if is_still_thinking(text) or (isinstance(finish, str) and _CUT_SHORT.search(finish)):
        return text, CUT_SHORT
    if calls := message.get("tool_calls") or message.get("function_call"):
        return text or json.dumps(calls), "it calls a tool, although none was offered"
    if without_thinking(text):
        return text, ""
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    if _is_json_object(reasoning):
        # Under a schema the model cannot close its thinking, so some servers file the whole answer there.
        return str(reasoning), ""
    return text, CUT_SHORT if reasoning else "it is empty"


def _is_json_object(text: Any) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, TypeError, RecursionError):
        return False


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
