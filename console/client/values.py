"""JSON with exact numbers, and the ways between it and a function's own values."""

import dataclasses
import json
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

import simplejson

# The API reads 64 levels, and a result stands a few deep in its report.
MAX_DEPTH = 50
MAX_DIGITS = 1000


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal)


def dumps(value: object, **options: Any) -> str:
    return simplejson.dumps(value, allow_nan=False, default=_spelt, **options)


def _spelt(value: object) -> object:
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
    """As `json.loads` would give it, but a number that a float would change stays exact."""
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
    """Whatever a function returned, as JSON data. The action has run by now, so this never raises."""
    try:
        data = _plain(result, ())
        dumps(data)
    except Exception:
        return _described(result)
    return data


def _plain(value: Any, around: tuple[int, ...]) -> Any:
    if isinstance(value, float | Decimal):
        return value if Decimal(value).is_finite() else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if id(value) in around or len(around) >= MAX_DEPTH:
        return "…"
    around = (*around, id(value))
    if isinstance(value, Mapping):
        return {str(key): _plain(inner, around) for key, inner in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(inner, around) for inner in value]
    if isinstance(value, date | time | UUID | Enum):
        return _plain(_spelt(value), around)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if dataclasses.is_dataclass(value):
        return {one.name: _plain(getattr(value, one.name), around) for one in dataclasses.fields(value)}
    return _plain(value.model_dump(), around) if hasattr(value, "model_dump") else _described(value)


def _described(value: object) -> str:
    try:
        return str(value)
    except Exception:
        return f"<{type(value).__name__}>"
