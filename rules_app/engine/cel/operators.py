"""The operators that evaluate all their operands, under the names that `syntax` gives them."""

import operator
from collections.abc import Callable
from typing import Any

from ..problems import quote
from . import numbers
from .values import (
    INTEGERS,
    NOTHING,
    NUMBERS,
    Absent,
    AbsentKey,
    Failure,
    Maybe,
    Unsigned,
    Whole,
    equal,
    has_key,
    mismatch,
    type_name,
)

Function = Callable[..., Any]

ORDERED = {"string", "bool", "bytes", "timestamp", "duration"}
_ADDED = {("string",) * 2, ("bytes",) * 2, ("list",) * 2, ("duration",) * 2}
_ADDED |= {("timestamp", "duration"), ("duration", "timestamp")}
_SUBTRACTED = {("timestamp",) * 2, ("duration",) * 2, ("timestamp", "duration")}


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
        if (place := key if type(key) is Whole else as_whole(key)) is None or not 0 <= place < len(holder):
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
    if not isinstance(inner, dict) and (not isinstance(inner, list) or as_whole(key) is None):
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


def as_whole(value: Any) -> int | None:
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
    return _arithmetic(name, compare, compare, {(kind, kind) for kind in ORDERED})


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


OPERATORS: dict[str, Function] = {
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
}

_ARE_NUMBERS = "type({0}) in NUMBERS and type({1}) in NUMBERS"
_EQUALITY = f"type({{0}}) is str or {{1}} is None or {_ARE_NUMBERS}"
# Python for the commonest operands of an operator, as `VALUE if TEST`. It saves a call and means the same.
INLINE: dict[tuple[str, int], str] = {
    (".", 2): "{0}[{1}] if type({0}) is dict and {1} in {0}",
    ("[]", 2): "{0}[{1}] if (type({0}) is dict and type({1}) is str and {1} in {0}"
    " or type({0}) is list and type({1}) is Whole and 0 <= {1} < len({0}))",
    ("in", 2): "{0} in {1} if type({0}) is str and type({1}) in (list, dict)",
    ("+", 2): "{0} + {1} if type({0}) is type({1}) and type({0}) in (str, list)",
    ("!", 1): "not {0} if type({0}) is bool",
    **{(name, 1): "Whole(len({0})) if type({0}) is list" for name in ("size", ".size")},
    **{(name, 2): f"{{0}} {name} {{1}} if {_EQUALITY}" for name in ("==", "!=")},
    **{(name, 2): f"{{0}} {name} {{1}} if {_ARE_NUMBERS}" for name in ("<", "<=", ">", ">=")},
}
