"""JSON as it is written into a prompt, and as it is read from a model's answer."""

import re
from typing import Any

from rules_app.engine import InvalidValue, dump_json, parse_json, scrub

from ..text import clip

MAX_ANSWER = 32_000
MAX_RESULT_LENGTH = 6000

_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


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


def read_json(text: str) -> Any:
    """Parses an answer, which may be in a code fence. Unlike the parser's errors, ours never quote it."""
    fenced = _CODE_FENCE.fullmatch(text)
    try:
        return scrub(parse_json(fenced[1] if fenced else text))
    except InvalidValue:
        raise InvalidValue("it is not valid JSON, with each key once and plain numbers") from None


def read_object(text: str) -> dict[str, Any]:
    if len(text) > MAX_ANSWER:
        raise InvalidValue(f"it is longer than {MAX_ANSWER:,} characters")
    if not isinstance(data := read_json(text), dict):
        raise InvalidValue("it is not a JSON object")
    return data


def as_text(value: object) -> str:
    """A part of an answer that should have been a string. Null is empty, and other values become JSON."""
    return value if isinstance(value, str) else "" if value is None else dump_json(value)
