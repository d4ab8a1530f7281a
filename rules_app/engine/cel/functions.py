"""The functions and methods that evaluate all their operands, under the names that `syntax` gives them."""

import math
import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from more_itertools import unique_everseen

from ..problems import InvalidValue, quote
from . import library, numbers
from .operators import OPERATORS, ORDERED, Function, as_whole
from .values import (
    INTEGERS,
    MAX_SIZE,
    NOTHING,
    NUMBERS,
    Absent,
    Failure,
    Maybe,
    TooMuch,
    Type,
    Unsigned,
    Whole,
    equal,
    mismatch,
    type_name,
)

_CLAUSE = re.compile(r"(%%|%(?:\.([0-9]{1,3}))?(.))")
_EPOCH = datetime.fromtimestamp(0, UTC)
_MAX_TEXT = 20 * MAX_SIZE
_PLAIN = frozenset({str, bool, int, type(None)})
_LONGEST_DURATION = timedelta(days=3_650_000)


def function_named(name: str, timezone: str) -> Function:
    if name == "local_time":
        return partial(utc_time, timezone=timezone)
    if name == "calendar_days":
        return _type_checked(name, partial(_calendar_days, ZoneInfo(timezone)), datetime, datetime)
    return FUNCTIONS.get(name) or partial(_by_library, name)


def local_time(text: str | datetime, timezone: str) -> datetime:
    try:
        moment = text if isinstance(text, datetime) else datetime.fromisoformat(text)
    except ValueError:
        raise InvalidValue(f"{quote(text)} is not a time written like `2026-03-31 14:30:00`") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(timezone))


def utc_time(value: Any, timezone: str) -> datetime:
    """A time in UTC. All timestamps are, because Python subtracts two times of one zone by the wall clock."""
    if not isinstance(value, str | datetime):
        raise mismatch("local_time", value)
    try:
        return local_time(value, timezone).astimezone(UTC)
    except (InvalidValue, OverflowError) as error:
        raise Failure(str(error)) from None


def _calendar_days(zone: ZoneInfo, start: datetime, end: datetime) -> Whole:
    return Whole((end.astimezone(zone).date() - start.astimezone(zone).date()).days)


def as_result(value: Any, number: Callable[[Any], Any] = numbers.as_result) -> Any:
    """Convert an expression's value to plain data."""
    return _converted(value, number, [MAX_SIZE])


def _converted(value: Any, number: Callable[[Any], Any], room: list[int]) -> Any:
    if (kind := type(value)) is Decimal:
        return number(value)
    if isinstance(value, (list, dict)):
        room[0] -= len(value)
        if room[0] < 0:
            raise TooMuch
        if isinstance(value, list):
            return [item if type(item) in _PLAIN else _converted(item, number, room) for item in value]
        made = {}
        for key, item in value.items():
            key = key if type(key) is str else _converted(key, number, room)
            made[key] = item if type(item) in _PLAIN else _converted(item, number, room)
        return made
    if kind is Maybe:
        raise Failure("the expression gives an optional; end it with `.orValue(...)`")
    return int(value) if kind in INTEGERS else number(value) if kind is Fraction else value


def _type_checked(name: str, function: Function, *kinds: Any) -> Function:
    """Wrap `function` to check its operands' types. `int` is any whole number, `Decimal` any number."""

    usual = [Whole if kind is int else kind for kind in kinds]

    def call(*operands: Any) -> Any:
        if [*map(type, operands)] == usual:
            return function(*operands)
        if len(operands) > len(kinds):
            raise mismatch(name, *operands)
        taken = []
        for value, kind in zip(operands, kinds):  # noqa: B905  The last operands may be optional.
            if kind is int:
                value = as_whole(value)
            if not (type(value) in NUMBERS if kind is Decimal else isinstance(value, kind)):
                raise mismatch(name, *operands)
            taken.append(value)
        return function(*taken)

    return call


def _to_integer(name: str, kind: type[int], value: Any) -> Any:
    if type(value) in NUMBERS or isinstance(value, str):
        return numbers.to_integer(kind, value)
    return _by_library(name, value)


def _to_double(value: Any) -> Any:
    if type(value) in NUMBERS:
        return value if type(value) is Fraction else Decimal(value)
    if isinstance(value, str) and (number := numbers.read_decimal(value)) is not None:
        return number
    number = Decimal(_by_library("double", value))
    if number.is_nan():
        raise Failure(f"{quote(value)} is not a number")
    return number


def _to_string(value: Any) -> Any:
    if type(value) in NUMBERS:
        return numbers.as_text(value)
    return value if isinstance(value, str) else _by_library("string", value)


def _format(text: str, operands: list[Any]) -> Any:
    """CEL's `format`. Numbers are turned into text here, as the library would print the nearest double."""
    given, pieces = list(operands), _CLAUSE.split(text)
    written, place, is_all_text = pieces[0], 0, True
    for at in range(1, len(pieces), 4):
        clause, digits, verb, fixed = pieces[at : at + 4]
        if verb and place < len(given):
            if verb in "sdfe" and type(given[place]) in NUMBERS:
                clause, given[place] = "%s", _printed(given[place], digits or "6", verb)
            is_all_text = is_all_text and clause == "%s" and type(given[place]) is str
            place += 1
        written += clause + fixed
    if (
        is_all_text
        and place == len(given) == written.count("%")
        and "\x00" not in (done := written % tuple(given))
    ):
        return done
    return library.call(".format", written, as_result(given, float))


def _printed(number: Any, digits: str, verb: str) -> str:
    if verb in "sd" or numbers.is_infinite(number):
        return numbers.as_text(number)
    text = format(numbers.as_decimal(number) if number else 0, f".{digits}{verb}")
    return re.sub(r"e([-+])([0-9])$", r"e\g<1>0\2", text) if verb == "e" else text


def _replace(text: str, old: str, new: str, count: int = -1) -> Any:
    if (text.count(old) if count < 0 else min(count, text.count(old))) * len(new) > _MAX_TEXT:
        raise TooMuch
    return library.call(".replace", text, old, new, count)


def _join(texts: list[Any], between: str = "") -> str:
    for text in texts:
        if not isinstance(text, str):
            raise Failure("No matching overloads found: only a list of text can be joined")
    if sum(map(len, texts)) + len(texts) * len(between) > _MAX_TEXT:
        raise TooMuch
    return between.join(texts)


def _by_library(name: str, *operands: Any) -> Any:
    """Call one of the CEL library's functions. None of them takes a fraction, a list or a map."""
    given = [
        operand if type(operand) is Unsigned or (whole := as_whole(operand)) is None else whole
        for operand in operands
    ]
    if any(isinstance(operand, Decimal | Fraction | list | dict | Maybe | Type) for operand in given):
        raise mismatch(name, *operands)
    return library.call(name, *given)


def _count_of(name: str, unit: timedelta, *operands: Any) -> Any:
    """A duration in whole units. The library, which is slow to call, is left with the parts of a time."""
    if len(operands) == 1 and type(span := operands[0]) is timedelta and abs(span) < _LONGEST_DURATION:
        return Whole(span // unit if span >= timedelta(0) else -(-span // unit))
    return _by_library(name, *operands)


def _range(count: int) -> list[Whole]:
    if not 0 <= count <= MAX_SIZE:
        raise Failure(f"lists.range takes 0 to {MAX_SIZE:,}, not {count}")
    return list(map(Whole, range(count)))


def _slice(items: list[Any], start: int, end: int) -> list[Any]:
    if not 0 <= start <= end <= len(items):
        raise Failure(f"cannot slice({start}, {end}) a list of {len(items)}")
    return items[start:end]


def _flatten(items: list[Any], depth: int = 1) -> list[Any]:
    if depth < 0:
        raise Failure("the depth of flatten cannot be negative")
    while depth and any(isinstance(item, list) for item in items):
        lists = [item if isinstance(item, list) else [item] for item in items]
        if sum(map(len, lists)) > MAX_SIZE:
            raise TooMuch
        items, depth = [item for inner in lists for item in inner], depth - 1
    return items


def _identity(value: Any, depth: int = 0) -> Any:
    """A hashable key that equal values share."""
    if type(value) is Maybe and value is not NOTHING:
        return Maybe, _identity(value.value)
    if not isinstance(value, list | dict):
        return type(value) is bool, value
    if not depth:
        equal(value, value)  # Raises `TooMuch` if the value is too large to walk.
    if isinstance(value, list):
        return tuple(_identity(item, 1) for item in value)
    return frozenset((_identity(key), _identity(item, 1)) for key, item in value.items())


def sort_by(items: list[Any], keys: list[Any]) -> list[Any]:
    kinds = {"number" if type(key) in NUMBERS else type_name(key) for key in keys}
    if kinds == {"null_type"}:
        raise Absent("sort met a null")
    if len(kinds) > 1 or not kinds <= ORDERED | {"number"}:
        raise Failure(f"cannot sort a list of {' and '.join(sorted(kinds))}")
    return [items[place] for place in sorted(range(len(items)), key=keys.__getitem__)]


def _value(optional: Maybe) -> Any:
    if optional is NOTHING:
        raise Failure("the optional has no value; use `.orValue(...)`")
    return optional.value


def _unless_zero(value: Any) -> Maybe:
    return Maybe(value) if value and value != _EPOCH else NOTHING


def _to_whole_amount(cut: Function) -> Function:
    return lambda number: number if numbers.is_infinite(number) else Decimal(cut(number))


_CHECKED: dict[str, tuple[Any, ...]] = {
    "sum": (numbers.total, list),
    "round": (numbers.rounded, Decimal, int),
    "math.abs": (numbers.absolute, Decimal),
    "math.sign": (numbers.sign, Decimal),
    "math.sqrt": (numbers.square_root, Decimal),
    "math.ceil": (_to_whole_amount(math.ceil), Decimal),
    "math.floor": (_to_whole_amount(math.floor), Decimal),
    "math.trunc": (_to_whole_amount(math.trunc), Decimal),
    "math.round": (_to_whole_amount(numbers.rounded), Decimal),
    "math.isInf": (numbers.is_infinite, Decimal),
    "math.isFinite": (lambda number: not numbers.is_infinite(number), Decimal),
    "math.isNaN": (lambda number: False, Decimal),
    "lists.range": (_range, int),
    ".slice": (_slice, list, int, int),
    ".flatten": (_flatten, list, int),
    ".distinct": (lambda items: list(unique_everseen(items, _identity)), list),
    ".sort": (lambda items: sort_by(items, items), list),
    ".reverse": (lambda items: items[::-1], list | str),
    ".first": (lambda items: Maybe(items[0]) if items else NOTHING, list),
    ".last": (lambda items: Maybe(items[-1]) if items else NOTHING, list),
    ".join": (_join, list, str),
    ".contains": (operator.contains, str, str),
    ".startsWith": (str.startswith, str, str),
    ".endsWith": (str.endswith, str, str),
    ".replace": (_replace, str, str, str, int),
    ".format": (_format, str, list),
    ".hasValue": (lambda optional: optional is not NOTHING, Maybe),
    ".value": (_value, Maybe),
}
FUNCTIONS: dict[str, Function] = {
    **OPERATORS,
    "dyn": lambda value: value,
    "type": lambda value: Type(type_name(value)),
    "int": partial(_to_integer, "int", Whole),
    "uint": partial(_to_integer, "uint", Unsigned),
    "double": _to_double,
    "string": _to_string,
    "math.least": partial(numbers.extreme, min),
    "math.greatest": partial(numbers.extreme, max),
    ".getHours": partial(_count_of, ".getHours", timedelta(hours=1)),
    ".getMinutes": partial(_count_of, ".getMinutes", timedelta(minutes=1)),
    ".getSeconds": partial(_count_of, ".getSeconds", timedelta(seconds=1)),
    "optional.of": Maybe,
    "optional.none": lambda: NOTHING,
    "optional.ofNonZeroValue": _unless_zero,
    **{name: _type_checked(name, *form) for name, form in _CHECKED.items()},
}
