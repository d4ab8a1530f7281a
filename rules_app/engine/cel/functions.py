"""The operators and functions that evaluate all their operands, under the names that `syntax` gives them."""

import math
import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from more_itertools import unique_everseen

from ..problems import InvalidValue, quote
from . import library, numbers
from .values import (
    INTEGERS,
    MAX_SIZE,
    NOTHING,
    NUMBERS,
    Absent,
    AbsentKey,
    Failure,
    Maybe,
    TooMuch,
    Type,
    Unsigned,
    Whole,
    equal,
    has_key,
    mismatch,
    type_name,
)

Function = Callable[..., Any]

_ORDERED = {"string", "bool", "bytes", "timestamp", "duration"}
_ADDED = {("string",) * 2, ("bytes",) * 2, ("list",) * 2, ("duration",) * 2}
_ADDED |= {("timestamp", "duration"), ("duration", "timestamp")}
_SUBTRACTED = {("timestamp",) * 2, ("duration",) * 2, ("timestamp", "duration")}
_CLAUSE = re.compile(r"(%%|%(?:\.([0-9]{1,3}))?(.))")
_EPOCH = datetime.fromtimestamp(0, UTC)
_MAX_TEXT = 20 * MAX_SIZE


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
    if isinstance(value, (list, dict)):
        room[0] -= len(value)
        if room[0] < 0:
            raise TooMuch
        if isinstance(value, list):
            return [item if type(item) is str else _converted(item, number, room) for item in value]
        made = {}
        for key, item in value.items():
            key = key if type(key) is str else _converted(key, number, room)
            made[key] = item if type(item) is str else _converted(item, number, room)
        return made
    if (kind := type(value)) is Maybe:
        raise Failure("the expression gives an optional; end it with `.orValue(...)`")
    return int(value) if kind in INTEGERS else number(value) if kind in NUMBERS else value


def select(holder: Any, key: Any) -> Any:
    if type(holder) is Maybe:
        if holder is NOTHING or isinstance(holder.value, dict):
            return _index_if_there(holder, key)
        holder = holder.value
    if not isinstance(holder, dict):
        raise Absent(f"only a map has the key {quote(key)}")
    if key not in holder:
        raise AbsentKey(key)
    return holder[key]


def _index(holder: Any, key: Any) -> Any:
    if isinstance(holder, list):
        if (place := key if type(key) is Whole else _whole(key)) is None or not 0 <= place < len(holder):
            raise Absent(f"there is no element {quote(key)}")
        return holder[place]
    if isinstance(holder, dict):
        if type(key) is str or _is_in(key, holder):
            return select(holder, key)
        raise AbsentKey(key)
    if type(holder) is not Maybe:
        raise mismatch("[]", holder, key)
    if isinstance(holder.value, list):
        return Maybe(_index(holder.value, key))
    return _index_if_there(holder, key)


def _index_if_there(holder: Any, key: Any) -> Any:
    if holder is NOTHING:
        return NOTHING
    inner = holder.value if type(holder) is Maybe else holder
    if not isinstance(inner, dict) and (not isinstance(inner, list) or _whole(key) is None):
        raise mismatch("[?]", inner, key)
    try:
        return Maybe(_index(inner, key))
    except Failure:
        return NOTHING


def _has(holder: Any, key: str) -> bool:
    if type(holder) is Maybe:
        return select(holder, key) is not NOTHING
    if not isinstance(holder, dict):
        raise Absent(f"only a map has the key {quote(key)}")
    return key in holder


def _is_in(item: Any, holder: Any) -> bool:
    if isinstance(holder, list):
        if isinstance(item, (list, dict, Maybe)) or (item in (0, 1) and item in holder):
            return any(equal(item, element) for element in holder)
        return item in holder
    if isinstance(holder, dict) and (isinstance(item, (str, bool)) or type(item) in NUMBERS):
        return has_key(holder, item)
    raise mismatch("in", item, holder)


def _whole(value: Any) -> int | None:
    """A number with no fraction as an `int`, for use as a count or an index. Otherwise None."""
    if type(value) in INTEGERS or (
        type(value) in NUMBERS and not numbers.is_infinite(value) and value == int(value)
    ):
        return int(value)
    return None


def _arithmetic(
    name: str, on_numbers: Function, on_others: Function | None = None, others: Any = ()
) -> Function:
    def operate(left: Any, right: Any) -> Any:
        if type(left) in NUMBERS and type(right) in NUMBERS:
            return on_numbers(left, right)
        if on_others and (type_name(left), type_name(right)) in others:
            return on_others(left, right)
        raise mismatch(name, left, right)

    return operate


def _comparison(name: str, compare: Function) -> Function:
    return _arithmetic(name, compare, compare, {(kind, kind) for kind in _ORDERED})


def _type_checked(name: str, function: Function, *kinds: Any) -> Function:
    """Wrap `function` to check its operands' types. `int` is any whole number, `Decimal` any number."""

    def call(*operands: Any) -> Any:
        if len(operands) == 1 and type(operands[0]) is kinds[0]:
            return function(operands[0])
        if len(operands) > len(kinds):
            raise mismatch(name, *operands)
        taken = []
        for value, kind in zip(operands, kinds):  # noqa: B905  The last operands may be optional.
            if kind is int:
                value = _whole(value)
            if not (type(value) in NUMBERS if kind is Decimal else isinstance(value, kind)):
                raise mismatch(name, *operands)
            taken.append(value)
        return function(*taken)

    return call


def _size(value: Any) -> Whole:
    if not isinstance(value, (list, str, dict, bytes)):
        raise mismatch("size", value)
    return Whole(len(value))


def _not(value: Any) -> bool:
    if type(value) is not bool:
        raise mismatch("!", value)
    return not value


def _negate(value: Any) -> Any:
    if type(value) not in NUMBERS or type(value) is Unsigned:
        raise mismatch("-", value)
    return numbers.negate(value)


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
        operand if type(operand) is Unsigned or (whole := _whole(operand)) is None else whole
        for operand in operands
    ]
    if any(isinstance(operand, Decimal | Fraction | list | dict | Maybe | Type) for operand in given):
        raise mismatch(name, *operands)
    return library.call(name, *given)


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
    if len(kinds) > 1 or not kinds <= _ORDERED | {"number"}:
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
    ".": select,
    "[]": _index,
    ".?": _index_if_there,
    "[?]": _index_if_there,
    "has": _has,
    "in": _is_in,
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "<": _comparison("<", operator.lt),
    "<=": _comparison("<=", operator.le),
    ">": _comparison(">", operator.gt),
    ">=": _comparison(">=", operator.ge),
    "+": _arithmetic("+", numbers.add, operator.add, _ADDED),
    "-": _arithmetic("-", numbers.subtract, operator.sub, _SUBTRACTED),
    "*": _arithmetic("*", numbers.multiply),
    "/": _arithmetic("/", numbers.divide),
    "%": _arithmetic("%", numbers.remainder),
    "!": _not,
    "negate": _negate,
    "size": _size,
    ".size": _size,
    "dyn": lambda value: value,
    "type": lambda value: Type(type_name(value)),
    "int": partial(_to_integer, "int", Whole),
    "uint": partial(_to_integer, "uint", Unsigned),
    "double": _to_double,
    "string": _to_string,
    "math.least": partial(numbers.extreme, min),
    "math.greatest": partial(numbers.extreme, max),
    "optional.of": Maybe,
    "optional.none": lambda: NOTHING,
    "optional.ofNonZeroValue": _unless_zero,
    **{name: _type_checked(name, *form) for name, form in _CHECKED.items()},
}
