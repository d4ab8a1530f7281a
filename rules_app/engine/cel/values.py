"""The values inside an expression, and the exceptions for a part of an expression that has no value.

Plain data is used as it is, so a lookup's result is never copied. A plain `int` therefore divides like any
other number, and only a `Whole` uses integer division.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, NoReturn

from ..problems import quote

MAX_SIZE = 1_000_000


class Whole(int):
    """A declared integer, a size, or an integer literal."""

    __slots__ = ()


class Unsigned(int):
    """CEL's `uint`."""

    __slots__ = ()


@dataclass(frozen=True)
class Type:
    name: str


@dataclass(slots=True, eq=False)
class Maybe:
    """CEL's optional. `NOTHING` is the only empty one."""

    value: Any


NOTHING = Maybe(None)
INTEGERS = frozenset({int, Whole, Unsigned})
NUMBERS = INTEGERS | {Decimal, Fraction}


class NoValue(Exception):
    """A part has no value. `&&`, `||`, `all` and `exists` ignore it if another operand decides."""

    def again(self) -> "NoValue":
        """The same, to raise once more. An `Unknown` is copied, since it gains names on its way up."""
        return self.with_traceback(None)


class Failure(NoValue):
    """An operation cannot be done."""


class Absent(Failure):
    """An operation met a null, or a key or an index that is not there."""


class AbsentKey(Absent):
    """A map lacks `key`."""

    def __init__(self, key: object) -> None:
        self.key = key

    def __str__(self) -> str:
        return f"there is no key {quote(self.key)}"


class Unknown(NoValue):
    """`names` were read and have no value. Once they have values, the names in `beyond` may be read too."""

    __slots__ = ("beyond", "names")

    def __init__(self, names: tuple[str, ...], beyond: frozenset[str] = frozenset()) -> None:
        self.names = names
        self.beyond = beyond

    def again(self) -> "Unknown":
        return Unknown(self.names, self.beyond)


class PartlyKnown(dict[str, Any]):
    """A map that has all its keys, but not all its values. `lacking` has the name of each that it lacks."""

    def __init__(self, known: Mapping[str, Any], lacking: Mapping[str, str]) -> None:
        super().__init__({**known, **dict.fromkeys(lacking)})
        self._lacking = lacking

    def __getitem__(self, key: str) -> Any:
        if key in self._lacking:
            raise Unknown((self._lacking[key],))
        return super().__getitem__(key)

    def items(self) -> NoReturn:
        raise Unknown(tuple(self._lacking.values()))

    values = items


class TooMuch(Exception):
    """The expression takes too much work. Unlike `NoValue`, this always ends the evaluation."""

    def __init__(self, what: str = f"the expression works through more than {MAX_SIZE:,} values") -> None:
        super().__init__(what)


_TYPE_NAMES: dict[type, str] = {
    type(None): "null_type",
    bool: "bool",
    Unsigned: "uint",
    int: "int",
    Whole: "int",
    Decimal: "double",
    Fraction: "double",
    str: "string",
    bytes: "bytes",
    list: "list",
    dict: "map",
    datetime: "timestamp",
    timedelta: "duration",
    Type: "type",
    Maybe: "optional",
}


def type_name(value: object) -> str:
    kind = type(value)
    return _TYPE_NAMES.get(kind) or next(
        (name for base, name in _TYPE_NAMES.items() if issubclass(kind, base)), kind.__name__
    )


def mismatch(function: str, *operands: object) -> Failure:
    """The failure of a function that does not take values of these types."""
    if any(operand is None for operand in operands):
        return Absent(f"`{function}` met a null")
    return Failure(f"No matching overloads found: {function}({', '.join(map(type_name, operands))})")


def equal(left: Any, right: Any) -> bool:
    """CEL's `==`. Numbers are equal by value, at any depth. Unlike in Python, `true` is not 1."""
    if type(left) is str:
        return bool(left == right)
    pairs = [(left, right)]
    for _ in range(MAX_SIZE):
        one, other = pairs.pop()
        if isinstance(one, list):
            if not isinstance(other, list) or len(one) != len(other):
                return False
            pairs += zip(one, other, strict=True)
        elif isinstance(one, dict):
            if not isinstance(other, dict) or len(one) != len(other):
                return False
            if not all(has_key(other, key) for key in one):
                return False
            pairs += ((item, other[key]) for key, item in one.items())
        elif type(one) is Maybe and type(other) is Maybe and NOTHING not in (one, other):
            pairs.append((one.value, other.value))
        elif one != other or (type(one) is bool) != (type(other) is bool):
            return False
        if not pairs:
            return True
        if len(pairs) > MAX_SIZE:
            break
    raise TooMuch


def has_key(mapping: dict[Any, Any], key: Any) -> bool:
    return key in mapping and (key not in (0, 1) or any(equal(key, other) for other in mapping))
