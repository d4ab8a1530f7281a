"""JSON with exact numbers, and conversion between JSON data and a function's own values."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

import simplejson

# The API accepts 64 levels of nesting, and a result is a few levels down in its report.
MAX_DEPTH = 50
MAX_DIGITS = 1000


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal)


def parsed(content: Any) -> Any:
    """The data in a text that is a JSON object or list. Anything else is returned as it is."""
    with suppress(ValueError, RecursionError):
        if isinstance(content, str) and content.startswith(("{", "[")):
            return as_json(json.loads(content, parse_int=_or_text(int), parse_float=_or_text(Decimal)))
    return content


def _or_text(number: Callable[[str], object]) -> Callable[[str], object]:
    def read(text: str) -> object:
        with suppress(ValueError, ArithmeticError):
            return number(text)
        return text

    return read


def dumps(value: object, **options: Any) -> str:
    return simplejson.dumps(value, allow_nan=False, default=_json_default, **options)


def _json_default(value: object) -> object:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")


def with_floats(value: Any) -> Any:
    """Turns each `Decimal` into a float, unless that would change its value."""
    if isinstance(value, dict):
        return {key: with_floats(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_floats(inner) for inner in value]
    if not isinstance(value, Decimal):
        return value
    if Decimal(repr(float(value))) == value:
        return float(value)
    return int(value) if value.adjusted() < MAX_DIGITS and value == value.to_integral_value() else value


def as_json(result: object) -> Any:
    """Converts any result to JSON data. It never raises, because the action has already run."""
    return _plain(result, ())


def _plain(value: Any, ancestors: tuple[int, ...]) -> Any:
    """Only the part that cannot be converted becomes text, so an error beside it can still be seen."""
    try:
        return _converted(value, ancestors)
    except Exception:
        return _safe_str(value)


def _converted(value: Any, ancestors: tuple[int, ...]) -> Any:
    if isinstance(value, int):
        int.__repr__(value)  # Raises if it has more digits than Python will print.
    if isinstance(value, float | Decimal):
        return value if Decimal(value).is_finite() else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if id(value) in ancestors or len(ancestors) >= MAX_DEPTH:
        return "…"
    ancestors = (*ancestors, id(value))
    if isinstance(value, Mapping) or (hasattr(type(value), "keys") and hasattr(value, "__getitem__")):
        # A database's row, such as `sqlite3.Row`, may have keys without being a `Mapping`.
        value = dict(value)
        return {_safe_str(key): _plain(inner, ancestors) for key, inner in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(inner, ancestors) for inner in value]
    if isinstance(value, date | time | UUID | Enum):
        return _plain(_json_default(value), ancestors)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if dataclasses.is_dataclass(value):
        return {one.name: _plain(getattr(value, one.name), ancestors) for one in dataclasses.fields(value)}
    return _plain(value.model_dump(), ancestors) if hasattr(value, "model_dump") else _safe_str(value)


def _safe_str(value: object) -> str:
    try:
        return str(value)
    except Exception:
        return f"<{type(value).__name__}>"
