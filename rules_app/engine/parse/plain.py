"""Plain data: JSON whose numbers are exact and whose text can be stored anywhere."""

import json
import re
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Any, NoReturn

import simplejson

from ..problems import InvalidValue, quote

MAX_DEPTH = 64
MAX_DIGITS = 300
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"

Number = int | Decimal

_MAX_PLACES = MAX_DIGITS * 3 // 4
_TOO_LARGE = 10**_MAX_PLACES

# PostgreSQL refuses these characters, and the CEL library cuts a string short at NUL.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
FLAG_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Unquoted(str):
    """A scalar written without quotes, such as `no` or `1.10`. The expected type decides its meaning."""

    @classmethod
    def if_ambiguous(cls, text: str) -> str:
        return cls(text) if text.lower() in FLAG_WORDS or _NUMBER.fullmatch(text) else text

    def natural(self) -> bool | Number | str:
        """Its meaning where no type is declared. Only `true` and `false` are then booleans."""
        if self.lower() in ("true", "false"):
            return self.lower() == "true"
        return parse_number(self) if _NUMBER.fullmatch(self) else str(self)


def parse_number(text: str) -> Number:
    try:
        number = Decimal(text)
    except InvalidOperation:
        raise InvalidValue(f"{quote(text)} is not a number that can be compared") from None
    return exact(number)


def exact(number: int | float | Decimal) -> Number:
    """A number as an `int` or a `Decimal`. A float is the decimal that it prints as, so 0.58 is 0.58."""
    if type(number) is float and 1e-4 <= abs(number) < 1e16:
        return Decimal(repr(number))  # It prints with a point and at most 17 digits.
    if isinstance(number, int):
        if abs(number) >= _TOO_LARGE:
            raise InvalidValue("the number is too large to compare")
        return int(number)
    value = Decimal(repr(float(number))) if isinstance(number, float) else number
    if not value.is_finite():
        raise InvalidValue(f"{quote(value)} is not a finite number")
    _, digits, exponent = value.as_tuple()
    if abs(int(exponent)) + len(digits) > _MAX_PLACES:
        raise InvalidValue(f"{quote(value)} has too many digits to compare")
    return int(value) if int(exponent) >= 0 else value


def check_text(text: str) -> str:
    if _UNSTORABLE.search(text):
        raise InvalidValue(f"{quote(text)} holds a NUL or half of a surrogate pair")
    return str(text)


def check_plain(value: object, depth: int = 0) -> Any:
    """Check a value that has no declared type, and return it as plain data."""
    if depth > MAX_DEPTH:
        raise InvalidValue(TOO_DEEP)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return value.natural() if isinstance(value, Unquoted) else check_text(value)
    if isinstance(value, int | float | Decimal):
        return exact(value)
    if isinstance(value, list | tuple):
        return [check_plain(item, depth + 1) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {check_text(key): check_plain(item, depth + 1) for key, item in value.items()}
    raise InvalidValue(f"{quote(value)} is not JSON data")


def scrub(value: Any) -> Any:
    """Replace unstorable characters, for data that must be kept rather than refused."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value) if _UNSTORABLE.search(value) else value
    if isinstance(value, list):
        return [scrub(item) for item in value]
    if isinstance(value, dict):
        return {scrub(key): scrub(item) for key, item in value.items()}
    return value


def parse_json(source: str | bytes) -> Any:
    """Strict JSON: exact numbers, no repeated key, no NaN, bounded depth."""
    try:
        value = json.loads(
            source,
            parse_float=parse_number,
            parse_int=parse_number,
            parse_constant=_refuse_constant,
            object_pairs_hook=_unique_keys,
        )
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InvalidValue(f"it is not valid JSON ({where}: {error.msg})") from None
    except UnicodeDecodeError:
        raise InvalidValue("it is not UTF-8 text") from None
    except RecursionError:
        raise InvalidValue(TOO_DEEP) from None
    _check_depth(value)
    return value


def dump_json(value: object, *, indent: int | None = None, sort_keys: bool = False) -> str:
    return _encoder(indent, sort_keys).encode(value)


@cache
def _encoder(indent: int | None, sort_keys: bool) -> simplejson.JSONEncoder:
    separators = (",", ":") if sort_keys else None
    return simplejson.JSONEncoder(
        ensure_ascii=False,
        indent=indent,
        sort_keys=sort_keys,
        separators=separators,
        namedtuple_as_object=False,
    )


def _refuse_constant(name: str) -> NoReturn:
    raise InvalidValue(f"{quote(name)} is not a JSON number")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise InvalidValue(f"the key {quote(key)} appears twice in one map; keep one")
        result[key] = value
    return result


def _check_depth(value: object) -> None:
    layer = [value]
    for _ in range(MAX_DEPTH + 1):
        layer = [
            item
            for parent in layer
            if isinstance(parent, dict | list)
            for item in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not layer:
            return
    raise InvalidValue(TOO_DEEP)
