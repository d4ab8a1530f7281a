"""Plain data: JSON whose numbers are exact and whose text can be stored anywhere."""

import json
import re
from decimal import Decimal, InvalidOperation
from functools import cache
from json.encoder import encode_basestring
from typing import Any, NoReturn

import jiter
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
_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
# In the outline of a JSON text, every digit is 0, every exponent is marked by e, and every bracket is square.
_OUTLINE = bytes.maketrans(b"123456789E{}", b"000000000e[]")
_EXPONENT = re.compile(rb"0e[-+]?0+(?:[\s,\]]|$)")
_LONG_RUN = b"0" * (_MAX_PLACES // 3)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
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
    if type(number) is Decimal and "." in (text := str(number)) and len(text) < 100 and "E" not in text:
        return number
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


def is_storable(text: str) -> bool:
    return "\x00" not in text if text.isascii() else not _UNSTORABLE.search(text)


def is_storable_json(source: str) -> bool:
    """Whether a JSON text certainly stands for no character that cannot be stored."""
    return is_storable(source) and not ("\\" in source and _UNSTORABLE_ESCAPE.search(source))


def check_text(text: str) -> str:
    if not is_storable(text):
        raise InvalidValue(f"{quote(text)} holds a NUL or half of a surrogate pair")
    return str(text)


def check_plain(value: object, depth: int = 0) -> Any:
    """Check a value that has no declared type, and return it as plain data."""
    if depth > MAX_DEPTH:
        raise InvalidValue(TOO_DEEP)
    if type(value) is float or type(value) is Decimal or type(value) is int:
        return exact(value)
    depth += 1
    if isinstance(value, dict):
        try:
            has_plain_keys = "".join(value).isprintable()
        except TypeError:
            raise InvalidValue(f"{quote(value)} is not JSON data") from None
        checked, has_room = {}, depth <= MAX_DEPTH
        for key, item in value.items():
            name = key if has_plain_keys and type(key) is str else check_text(key)
            # Most values are short texts, and a call for each would double the time.
            is_plain = item.isprintable() if type(item) is str else type(item) is bool
            checked[name] = item if is_plain and has_room else check_plain(item, depth)
        return checked
    if value is None or type(value) is bool:
        return value
    if isinstance(value, (float, Decimal, int)):
        return exact(value)
    if isinstance(value, str):
        return value.natural() if isinstance(value, Unquoted) else check_text(value)
    if isinstance(value, (list, tuple)):
        return [check_plain(item, depth) for item in value]
    raise InvalidValue(f"{quote(value)} is not JSON data")


def check_scrubbed(value: object) -> Any:
    """As `check_plain`, but unstorable characters are replaced rather than refused."""
    try:
        return check_plain(value)
    except InvalidValue:
        return check_plain(scrub(value))


def scrub(value: Any) -> Any:
    """Replace unstorable characters, for data that must be kept rather than refused."""
    if isinstance(value, str):
        return value if is_storable(value) else _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, list):
        return [scrub(item) for item in value]
    if isinstance(value, dict):
        return {scrub(key): scrub(item) for key, item in value.items()}
    return value


def parse_json(source: str | bytes) -> Any:
    """Strict JSON: exact numbers, no repeated key, no NaN, bounded depth.

    jiter reads most texts with no call into Python. The standard library reads those with an unusual number
    or encoding, and says what is wrong with a faulty one.
    """
    try:
        data = source.encode() if isinstance(source, str) else bytes(source)
        outline = data.translate(_OUTLINE)
        if _LONG_RUN not in outline and not _EXPONENT.search(outline) and _is_shallow(data):
            return jiter.from_json(
                data, allow_inf_nan=False, cache_mode="keys", catch_duplicate_keys=True, float_mode="decimal"
            )
    except ValueError:
        pass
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


def parse_scrubbed(source: bytes) -> Any:
    """JSON as plain data. It is walked only if its text may stand for an unstorable character."""
    value = parse_json(source)
    return value if is_storable_json(source.decode(errors="surrogateescape")) else scrub(value)


def copied(data: dict[str, Any]) -> dict[str, Any]:
    """A deep copy of plain data. It is quicker than `deepcopy`, which remembers every object."""
    return {key: _copied(value) for key, value in data.items()}


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return copied(value)
    return list(map(_copied, value)) if isinstance(value, list) else value


def dump_json(value: object, *, indent: int | None = None, sort_keys: bool = False) -> str:
    return encode_basestring(value) if type(value) is str else _encoder(indent, sort_keys).encode(value)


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


def _is_shallow(data: bytes) -> bool:
    """Whether the brackets of a JSON text, outside its strings, show that it is not nested too deeply."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(_OUTLINE, _NOT_STRUCTURE)
    if marks.count(b"[") <= MAX_DEPTH:
        return True
    brackets = marks.translate(None, b'"')
    if len(brackets) + 2 * marks.count(b'""') < len(marks):  # Some string holds a bracket.
        brackets = b"".join(marks.split(b'"')[::2])
    for room in range(MAX_DEPTH, -1, -1):
        if len(brackets) <= 2 * room:
            return True
        brackets = brackets.replace(b"[]", b"")  # The innermost level.
    return False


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
