"""Rewrites the ranges that people type, such as `$10-$20` or `65 and over`, as the grid has them.

Numbers and dates stay as they were typed, since the whole file shows what their commas and orders mean.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from .conditions import infer_type
from .conventions import narrow
from .dates import DATE
from .numbers import CURRENCY, DIGITS

MAX_LENGTH = 200

_NUMBER = re.compile(rf"(?:{CURRENCY.pattern})?({DIGITS}(?: ?%)?)(?:{CURRENCY.pattern})?")
UNITS = (
    "kg|g|lb|oz|km|cm|mm|mile|minute|hour|(?:business |working )?day|night|week|month|year|yr"
    "|item|unit|piece|pc|point|order"
)
_UNIT = re.compile(rf"(?:(?<=\0)|(?<=\0\+)) ?({UNITS})s?(?: old)?\b")
_WORDS = {
    "<=": "=<|up to(?: and including)?|at most|no more than|on or before",
    ">=": "=>|at least|no less than|on or after|from",
    "<": "under|below|less than|fewer than|before",
    ">": "over|above|more than|greater than|after",
}
# In a cell's shape, each number or date is a null character.
_END, _TO = r" ?(-?\0) ?", r"(?:[-–—~]|to|through|\.\.)"
_UPWARDS = "(?:and|or|&) (?:more|over|above|up|older|higher|greater|later)|onwards?"
_DOWNWARDS = "(?:and|or|&) (?:less|fewer|under|below|younger|lower|earlier)"
_SHAPES = {
    rf"(?:>=)?{_END}(?:{_TO}|{_TO}? ?<=|<= ?[a-z]+ ?<=){_END}": "[{}..{}]",
    rf"(?:>=)?{_END}(?:{_TO} ?<|<= ?[a-z]+ ?<){_END}": "[{}..{})",
    rf">{_END}(?:{_TO}|{_TO}? ?<=){_END}": "({}..{}]",
    rf"{_END}< ?[a-z]+ ?<={_END}": "({}..{}]",
    rf"{_END}< ?[a-z]+ ?<{_END}": "({}..{})",
    rf"{_END}(?:\+|{_UPWARDS})": ">= {}",
    rf"{_END}{_DOWNWARDS}": "<= {}",
}
_LIKE_A_BAND = re.compile(
    rf"\0 ?[a-z]* ?{_TO} ?\0 ?[a-z]+|\0 ?[a-z]+\+|\0\+ ?[a-z]+"
    rf"|(?:[<>]=?|[≤≥]|{'|'.join(_WORDS.values())}) ?-?\0 ?[a-z]+|\0 ?[a-z]+ (?:{_UPWARDS}|{_DOWNWARDS})"
)


@dataclass(frozen=True)
class Reading:
    """A cell as a test of numbers or dates. `test` is empty if it is not one.

    `is_band` says that it was typed as a range in a form that the grid does not take.
    """

    test: str = ""
    is_band: bool = False
    units: frozenset[str] = frozenset()


def read_band(cell: str) -> Reading:
    if len(cell) > MAX_LENGTH or "\0" in cell:
        return Reading()
    if type(cell) is not str:
        return Reading(cell if is_quantity(cell) else "")
    text = " ".join(narrow(cell).split())
    pattern = DATE if DATE.search(text) else _NUMBER
    ends = [found[0] if pattern is DATE else found[1] for found in pattern.finditer(text)]
    typed = pattern.sub(" \0 ", text).lower()
    typed = re.sub(r" (?=\+)|(?<=-) (?=\0)", "", " ".join(typed.split()))
    units, shape = frozenset(_UNIT.findall(typed)), _UNIT.sub("", typed)
    for sign, words in _WORDS.items():
        shape = re.sub(rf"(?<![a-z])(?:{words})(?= ?-?\0)", sign, shape)
    parts = [_as_test(part.strip()) for part in shape.split(",")]
    if parts == [part.strip() for part in typed.split(",")] and is_quantity(cell):
        return Reading(cell)
    if any(end.endswith("%") for end in ends):
        ends = [f"{end.rstrip(' %')}%" for end in ends]
    waiting, tests = iter(ends), []
    for part in parts:
        own = [next(waiting) for _ in range(part.count("\0"))]
        if pattern is _NUMBER and ".." in part and "-" not in part and not _may_rise(own):
            return Reading()
        tests.append("".join(a + b for a, b in zip(part.split("\0"), [*own, ""], strict=True)))
    if not is_quantity(test := ", ".join(tests)):
        return Reading(is_band=bool(_LIKE_A_BAND.fullmatch(typed)))
    is_code = pattern is _NUMBER and any(re.match("0[0-9]", end) for end in ends)
    return Reading("" if is_code else test, bool(re.search(r"[<>]|\.\.", test)), units)


def is_quantity(cell: str) -> bool:
    return infer_type([cell])[0] in ("number", "date")


def _as_test(shape: str) -> str:
    for pattern, test in _SHAPES.items():
        if found := re.fullmatch(pattern, shape):
            return test.format(*found.groups())
    return shape


def _may_rise(ends: list[str]) -> bool:
    """Whether the ends are in order, with a decimal point or a decimal comma. `2026-03` is no range."""
    for decimal in ".,":
        with suppress(InvalidOperation):
            numbers = [Decimal(re.sub(f"[^0-9{decimal}]", "", end).replace(",", ".")) for end in ends]
            if numbers == sorted(numbers):
                return True
    return False
