"""Checking a value against its field's type.

A checked value is plain data: numbers are `int` or `Decimal`, and a date is its ISO text, which sorts
in date order.
"""

import re
import unicodedata
from collections.abc import Callable, Hashable
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

import re2

from ..problems import InvalidValue, Place, Problems, quote, unknown
from .document import TypeSpec
from .plain import FLAG_WORDS, Number, Unquoted, check_plain, check_text, dump_json, exact

_ZERO_WIDTH = dict.fromkeys((*range(0x200B, 0x2010), 0x2060, 0xFEFF))

_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


Check = Callable[[object], Any]


def check_value(spec: TypeSpec, value: object) -> Any:
    """`value` in its checked form. It is never converted from another type."""
    return checker(spec)(value)


def alternative_for(spec: TypeSpec, value: object) -> TypeSpec:
    """The first of a type's alternatives that `value` fits."""
    alternatives = list(spec.parts.values())
    return alternatives[_first_fit([*map(checker, alternatives)], value)[0]]


def checker(spec: TypeSpec) -> Check:
    """The function that does `check_value` for one type."""
    if check := _SIMPLE_CHECKS.get(kind := spec.type):
        return check
    if kind == "enum":
        return partial(_one_of, spec.values)
    if kind == "string":
        return partial(_fitting, spec.pattern) if spec.pattern else _text
    if kind == "list":
        return partial(_list, _member(spec.items) if spec.items else None)
    if kind == "object":
        members = {key: _member(inner) for key, inner in (spec.properties or {}).items()}
        return partial(_object, None if spec.properties is None else members, spec.open)
    if spec.alternatives:
        checks = [*map(checker, spec.parts.values())]
        return lambda value: _first_fit(checks, value)[1]
    return check_plain


def fits(spec: TypeSpec, value: object) -> bool:
    try:
        check_value(spec, value)
    except InvalidValue:
        return False
    return True


def check_number(value: object) -> Number:
    if type(value) is float and 1e-4 <= value < 1e16:
        return Decimal(repr(value))  # The common case, without the cost of calling `exact`.
    if type(value) is Decimal or type(value) is int:
        return exact(value)
    if isinstance(value, Unquoted):
        value = value.natural()
    if isinstance(value, bool) or not isinstance(value, (Decimal, int, float)):
        raise _expected("a number", value)
    return exact(value)


def show_value(value: object) -> str:
    """A checked value as text for people to read."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, list):
        return ", ".join(map(show_value, value))
    if isinstance(value, dict):
        return "(" + ", ".join(f"{key}: {show_value(item)}" for key, item in value.items()) + ")"
    return dump_json(value)


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> Any:
    """Compile a field's pattern. RE2 runs in linear time, so no value can make a match slow."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise InvalidValue(f"{quote(pattern)} is not an RE2 regular expression ({reason})") from None


def check_type(spec: TypeSpec, place: Place, problems: Problems) -> bool:
    """Report any contradictions in a type's declaration. Returns True if there are none."""
    before = len(problems.found)
    owners = {
        "values": "enum",
        "items": "list",
        "properties": "object",
        "open": "object",
        "alternatives": "any",
    }
    for key, types in owners.items():
        if getattr(spec, key) and spec.type != types:
            problems.add((*place, key), f"only a field of type `{types}` has `{key}`; this is `{spec.type}`")
    if spec.unit != "plain" and spec.type not in ("integer", "number"):
        problems.add((*place, "unit"), f"only a number has a `unit`; this is `{spec.type}`")
    if spec.type == "enum" and not spec.values:
        problems.add((*place, "values"), "an enum needs its `values`; list them")
    if len(set(spec.values)) < len(spec.values):
        repeated = next(value for value in spec.values if spec.values.count(value) > 1)
        problems.add((*place, "values"), f"{quote(repeated)} is listed twice; keep one")
    if spec.pattern:
        with problems.at(*place, "pattern"):
            if spec.type != "string":
                raise InvalidValue(f"only a field of type `string` has a `pattern`; this is `{spec.type}`")
            compile_pattern(spec.pattern)
    if spec.items:
        check_type(spec.items, (*place, "items"), problems)
    for key in ("properties", "alternatives"):
        for name, inner in (getattr(spec, key) or {}).items():
            check_type(inner, (*place, key, name), problems)
    return len(problems.found) == before


def _expected(what: str, value: object) -> InvalidValue:
    kind = "the text " if type(value) is str else ""
    return InvalidValue(f"expected {what}, not {kind}{quote(value)}")


def _text(value: object) -> str:
    if type(value) is str and value.isprintable():
        return value
    if not isinstance(value, str):
        raise _expected("text", value)
    return check_text(value)


def _one_of(values: list[str], value: object) -> str:
    if (text := _text(value)) not in values:
        raise InvalidValue(unknown("value", text, values))
    return text


def _fitting(pattern: str, value: object) -> str:
    text = _text(value)
    if not compile_pattern(pattern).fullmatch(text.encode()):  # With bytes, RE2's wrapper does far less.
        raise InvalidValue(f"{quote(text)} does not fit the pattern {quote(pattern)}")
    return text


def _boolean(value: object) -> bool:
    if type(value) is bool:
        return value
    if isinstance(value, Unquoted):
        value = FLAG_WORDS.get(value.lower(), value)
    if not isinstance(value, bool):
        raise _expected("`true` or `false`", value)
    return value


def _integer(value: object) -> int:
    number = check_number(value)
    if number != int(number):
        raise _expected("a whole number", number)
    return int(number)


def _date(value: object) -> str:
    if isinstance(value, date) and not isinstance(value, datetime):
        return value.isoformat()
    if not isinstance(value, str) or not _ISO_DATE.fullmatch(value):
        raise _expected("a date written as year-month-day, like `2026-03-31`", value)
    try:
        date.fromisoformat(value)
    except ValueError:
        raise InvalidValue(f"{quote(value)} is not a day of the calendar") from None
    return str(value)


_SIMPLE_CHECKS: dict[str, Check] = {
    "boolean": _boolean,
    "number": check_number,
    "integer": _integer,
    "date": _date,
}


def _list(check: Check | None, value: object) -> list[Any]:
    if not isinstance(value, (list, tuple)):
        raise _expected("a list", value)
    if check is None:
        return list(check_plain(value))
    checked: list[Any] = []
    try:
        for item in value:
            checked.append(check(item))
    except InvalidValue as error:
        raise _inside(f"item {len(checked) + 1}", item, error) from None
    return checked


def _object(members: dict[str, Check] | None, is_open: bool, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _expected("a map", value)
    if members is None:
        return dict(check_plain(value))
    others = None
    if not value.keys() <= members.keys():
        others = {key: item for key, item in value.items() if key not in members}
        if not is_open:
            raise InvalidValue(unknown("property", next(iter(others)), members))
    checked = {}
    for key, check in members.items():
        try:
            item = check(value.get(key))
        except InvalidValue as error:
            raise _inside(key, value.get(key), error) from None
        if key in value:
            checked[key] = item
    return checked | check_plain(others) if others else checked


def _first_fit(checks: list[Check], value: object) -> tuple[int, Any]:
    """The place of the first check that a value passes, and the checked value."""
    faults = []
    for place, check in enumerate(checks):
        try:
            return place, check(value)
        except InvalidValue as error:
            faults.append(str(error))
    raise InvalidValue(f"it fits none of its alternatives ({'; '.join(faults)})")


def _member(spec: TypeSpec) -> Check:
    check = checker(spec)
    return (lambda value: None if value is None else check(value)) if spec.optional else check


def _inside(place: str, value: object, error: InvalidValue) -> InvalidValue:
    return InvalidValue(f"{place}: {'it has no value' if value is None else error}")


def folded(value: Any) -> Any:
    """A value in a form that all its spellings share, for comparing and never for sending.

    Numbers become text.

    A shop may ignore case, character width and outer space in an id, so locks and history must ignore them
    too.
    """
    if isinstance(value, str):
        narrow = unicodedata.normalize("NFKC", value).translate(_ZERO_WIDTH)
        # Upper-case first: a shop that compares in upper case treats a dotless i as an i.
        return unicodedata.normalize("NFKC", narrow.upper().casefold()).strip()
    if isinstance(value, list):
        return [folded(item) for item in value]
    if isinstance(value, dict):
        return {key: folded(item) for key, item in value.items()}
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return str(int(value)) if value == int(value) else format(value, "f").rstrip("0")
    return value


def comparable(value: Any) -> Hashable:
    """A hashable form of a value, in which 1 and 1.0 are equal but 1 and true are not."""
    if isinstance(value, dict):
        return frozenset((key, comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return "list", *map(comparable, value)
    return isinstance(value, bool), value
