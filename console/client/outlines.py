"""The outline of a result that is too large to send: enough for the gate to see an error, and every gap."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .values import dumps, parsed

# It marks each place where something is left out. The gate knows these words.
UNSENDABLE = "[The result could not be sent: it was too large, or the API could not read it.]"
_BYTES = 100_000
_LENGTH = 200
# The gate reads this far into a result that is only a text.
_LENGTH_OF_A_TEXT = 2000
# How many keys of an object, first items of a list, and levels to keep. The first that fits is used.
_SIZES = ((1000, 50, 8), (1000, 3, 8), (200, 3, 5), (200, 3, 3), (200, 3, 2), (200, 3, 1))
_DISTINCT_VALUES = 8
_DIGIT = re.compile(r"\d")
_WORD_AND_NUMBER = re.compile(r"^[\w@.+-]*[\d\s().+-]*")


def outline_of(result: Any) -> Any:
    if isinstance(result := _data(result), str):
        return _opening(result, _LENGTH_OF_A_TEXT)
    for keys, items, depth in _SIZES:
        if len(dumps(outline := _short(result, keys, items, depth))) <= _BYTES:
            break
    return outline


def _short(value: Any, keys: int, items: int, depth: int) -> Any:
    def inner(part: Any) -> Any:
        return _short(part, keys, items, depth - 1)

    if isinstance(value, str) and len(value) > _LENGTH and isinstance(value := _data(value), str):
        return _opening(value, _LENGTH)
    if not (value and isinstance(value, dict | list)):
        return value if isinstance(value, str) or len(dumps(value)) <= _LENGTH else UNSENDABLE
    if not depth:
        return UNSENDABLE
    if isinstance(value, dict):
        kept = set(sorted((key for key in value if len(key) <= _LENGTH), key=_is_id)[:keys])
        gap = {UNSENDABLE: UNSENDABLE} if len(kept) < len(value) else {}
        return {key: inner(part) for key, part in value.items() if key in kept} | gap
    if len(value) <= items:
        return list(map(inner, value))
    later = (value[index] for index in _unlike_earlier_ones(value) if index >= items)
    return [*map(inner, value[:items]), UNSENDABLE, *map(inner, later)]


def _data(value: Any) -> Any:
    return parsed(value.lstrip()) if isinstance(value, str) else value


def _opening(text: str, length: int) -> str:
    """It ends before a word or number that may be cut: half of an email address would not be masked."""
    backwards = _WORD_AND_NUMBER.sub("", text[:length][::-1])
    return f"{backwards[::-1]} {UNSENDABLE}"


def _unlike_earlier_ones(rows: list[Any]) -> Iterator[int]:
    """The rows that are the first with some value in a column of few values, such as a flag or a status."""
    columns = defaultdict[tuple[str, ...], set[str]](set)
    for index, row in enumerate(rows):
        is_new = False
        for path, value in _cells(row, ()):
            if len(seen := columns[path]) < _DISTINCT_VALUES and value not in seen:
                seen.add(value)
                is_new = True
        if is_new:
            yield index


def _cells(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each plain value with the keys that lead to it. Texts that begin alike count as one."""
    if isinstance(value := _data(value), dict):
        for key, part in value.items():
            if not _is_id(key):
                yield from _cells(part, (*path, key))
    elif isinstance(value, list):
        for part in value:
            yield from _cells(part, path)
    else:
        yield path, str(value)[:6]


def _is_id(key: str) -> bool:
    """Whether a key is more likely a record's id than a name such as `status`."""
    return bool(_DIGIT.search(key))
