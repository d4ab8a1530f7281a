"""JSON as it is written into a prompt, and as it is read from a model's answer."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from rules_app.engine import InvalidValue, dump_json, parse_json, scrub

from ..text import clip

MAX_ANSWER = 32_000
MAX_RESULT_LENGTH = 6000

_NOT_JSON = "it is not valid JSON, with each key once and plain numbers"
_MAX_TAGS = 8

_THINKING = "think|thinking|thought|reasoning"
_OPENS_THINKING = re.compile(rf"\s*(<({_THINKING})>|\[THINK\])", re.IGNORECASE)
_CLOSES_THINKING = re.compile(rf"</({_THINKING})>|\[/THINK\]", re.IGNORECASE)
_START = re.compile(r"""(?P<fence>```\w{0,10}\s{0,40})?(?P<bracket>\{(?=\s*["'}])|\[(?=\s*[{\]]))""")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}\[\]]', re.DOTALL)


def as_data(data: object) -> str:
    """JSON for a prompt, in which no text can pass for a chat template's control tokens."""
    return without_markers(dump_json(data))


def without_markers(text: str) -> str:
    """Escapes control tokens such as `<|im_start|>` and `[INST]`.

    The escape is JSON's own, so a quote that the model copies into its answer decodes to the original.
    """
    return re.sub(r"<|\[(?=/?[A-Z_]{3,}\])", lambda found: f"\\u{ord(found[0]):04x}", text)


def clip_data(data: Any) -> Any:
    """The data itself, or the start of its JSON if that is too long for a prompt."""
    text = data if isinstance(data, str) else dump_json(data)
    return data if len(text) <= MAX_RESULT_LENGTH else clip(text, MAX_RESULT_LENGTH)


def without_thinking(text: str) -> str:
    """What follows the model's thinking, of which some servers send only the closing tag.

    A tag inside the answer's JSON is a customer's words, and closes nothing.
    """
    ends = [0, *(tag.end() for tag in _CLOSES_THINKING.finditer(text))]
    for end in ends[:-1][:_MAX_TAGS]:
        with suppress(InvalidValue):
            parse_json(text[end:].strip().strip("`").removeprefix("json"))
            return text[end:].strip()
    return text[ends[-1] :].strip()


def is_still_thinking(text: str) -> bool:
    return bool(_OPENS_THINKING.match(text)) and not _CLOSES_THINKING.search(text)


def read_json(text: str, keys: Collection[str] = ()) -> Any:
    """Finds the JSON in an answer, among any thinking, prose and code fences. Errors never quote the answer.

    An object in prose counts only if it has one of `keys`. If several differ, the one in a code fence is
    the answer, and otherwise there is none.
    """
    text = without_thinking(text)
    try:
        data = parse_json(text)
    except InvalidValue:
        data = _embedded(text, keys)
    is_wrapped = keys and isinstance(data, list) and len(data) == 1 and _has_any(data[0], keys)
    return scrub(data[0] if is_wrapped else data)


def _embedded(text: str, keys: Collection[str]) -> Any:
    found: list[tuple[Any, bool]] = []
    for span, is_fenced in _spans(text):
        try:
            data = parse_json(span)
        except InvalidValue:
            if not keys or any(key in span for key in keys):
                found.clear()  # This may be the real answer, so an earlier draft must not stand in for it.
            continue
        if _has_any(data, keys) or (isinstance(data, list) and (data or is_fenced)):
            found.append((data, is_fenced))
    found = [(data, is_fenced) for data, is_fenced in found if isinstance(data, dict)] or found
    answers = [data for data, is_fenced in found if is_fenced] or [data for data, _ in found]
    if not answers:
        raise InvalidValue(_NOT_JSON)
    if any(other != answers[0] for other in answers):
        raise InvalidValue("it has several different JSON answers")
    return answers[0]


def _has_any(data: Any, keys: Collection[str]) -> bool:
    return isinstance(data, dict) and any(key in data for key in keys or data)


def _spans(text: str) -> Iterator[tuple[str, bool]]:
    """Each outermost bracketed passage that starts like JSON, and whether it opens a code fence."""
    end = 0
    while start := _START.search(text, end):
        depth, end = 0, len(text)
        for token in _STRING_OR_BRACKET.finditer(text, start.start("bracket")):
            depth += (token[0] in "{[") - (token[0] in "}]")
            if not depth:
                end = token.end()
                break
        yield text[start.start("bracket") : end], bool(start["fence"])


def read_object(text: str) -> dict[str, Any]:
    if len(text) > MAX_ANSWER:
        raise InvalidValue(f"it is longer than {MAX_ANSWER:,} characters")
    if not isinstance(data := read_json(text), dict):
        raise InvalidValue("it is not a JSON object")
    return data


def as_text(value: object) -> str:
    """A part of an answer that should have been a string. Null is empty, and other values become JSON."""
    return value if isinstance(value, str) else "" if value is None else dump_json(value)
