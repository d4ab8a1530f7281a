"""Cells and values that are valid, but probably do not say what their author meant."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from ..problems import InvalidValue, quote
from .cells import Cell, Range
from .document import TypeSpec
from .values import show_value

_ANYTHING = re.compile(
    r"[(<]?(?:any(?:thing)?(?: value| else| other)?|all(?: values| others?)?|everything(?: else)?"
    r"|else|otherwise|whatever|(?:don['’]?t|do not) care|任意|任何|全部|所有)[)>.]?|[–—－−]",
    re.IGNORECASE,
)
_EXCLUDING = re.compile(
    r"(?:(?:is )?not(?: in| equal to| one of)?|isn['’]?t|none of|except(?: for)?|excluding|other than"
    r"|does(?: not|n['’]?t) equal|neither(?=\s.*\snor\s)"
    r"|(?:all|any|anything|everything) (?:but|except|other than)):?\s+(.+)|(?:不是|不等于|非)\s*([a-z0-9].*)",
    re.IGNORECASE | re.DOTALL,
)
_ALTERNATIVES = re.compile(
    r"\S\s+or\s+\S|\w\s*(?:\|\|?|[;；])\s*\w|^(?:(?:any|one) of\s|in\s*[(\[])"
    r"|^\{[^}]*$|^[a-z]+[0-9]+ (?:and|&) [a-z]+[0-9]+$",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(r"is (?:null|empty|blank)|\((?:empty|blanks?)\)", re.IGNORECASE)
_SINGLE_QUOTED = re.compile(r"['‘].+['’]")
_PATTERN = re.compile(
    r"(?:starts|begins|ends) with\s.+|contains\s.+|\w[\w-]*\*|\*[\w.@-]+\*?|[a-z]+%", re.IGNORECASE
)
_COMPARING = re.compile(
    r"(?:between|over|under|above|below|at least|at most|up to|(?:more|less|greater|fewer) than)"
    r"\s+[-$€£¥]?[0-9][0-9.,/-]*(?:\s+and\s.+)?",
    re.IGNORECASE,
)
# A thousands separator, as in `1,500`, does not separate values.
_SEPARATOR = re.compile(r"(?!(?<=[0-9]),[0-9]{3}(?![0-9]))[,，、;；|\t]")
_INFINITY = Decimal("Infinity")


class DoubtfulCell(InvalidValue):
    """Typed text that is valid, but probably not what its author meant.

    `cell` is the cell as it was written. `meant` is the text that was probably meant, if that is clear.
    """

    def __init__(self, message: str, cell: Cell, meant: str | None) -> None:
        super().__init__(message)
        self.cell, self.meant = cell, meant


def means_anything(text: str) -> bool:
    return _ANYTHING.fullmatch(text) is not None


def excluded_by(text: str) -> str | None:
    """The value that words such as `not M1` or `except M1` exclude, here `M1`."""
    if not (found := _EXCLUDING.fullmatch(text)):
        return None
    return re.sub(r"^[(\[](.*)[)\]]$", r"\1", found[1] or found[2]).replace(" nor ", ", ")


def hint_for_words(text: str) -> str | None:
    """If the text seems to describe a test in words, a hint on how to type that test. Otherwise None."""
    if means_anything(text):
        return "to match anything, leave the cell empty"
    if excluded := excluded_by(text):
        return f"to exclude, write {quote(f'not({excluded})')}"
    if _NO_VALUE.fullmatch(text):
        return "to match no value, write `null`"
    if _SINGLE_QUOTED.fullmatch(text):
        return "single quotes count as part of the value, so leave them out"
    if _ALTERNATIVES.search(text):
        return "to match one of several values, put only commas between them"
    if _PATTERN.fullmatch(text):
        return "a cell matches whole values, so test a part of one in a `state` field"
    if _COMPARING.fullmatch(text):
        return "to compare, write a test such as `> 500` for a field of numbers or dates"
    return None


def runs_together(value: str) -> bool:
    """Whether one value of a list looks like several."""
    return sum(bool(part.strip()) for part in _SEPARATOR.split(value)) > 1


def meant_as_both(cell: Cell) -> Range | None:
    """For a cell with two alternatives such as `> 10, < 50`, the range that was probably meant."""
    comparisons = _comparisons(cell)
    above = [(span.low, not span.low_closed) for span in comparisons if span.high is None]
    below = [(span.high, span.high_closed) for span in comparisons if span.low is None]
    if not above or not below:
        return None
    (low, low_open), (high, high_closed) = min(above), max(below)
    both = Range(low, high, not low_open, high_closed)
    return both if low < high or both.contains(low) else None


def doubt_about_ranges(cell: Cell, spec: TypeSpec | None = None) -> tuple[str, str] | None:
    """If a list of ranges looks mistaken, what is wrong and what to type instead.

    Without `spec`, it considers a field of any ordered type.
    """
    comparisons = _comparisons(cell)
    if len(comparisons) < 2:
        return None
    noun = {"date": "day", "integer": "whole number"}.get(spec.type if spec else "", "number")
    fault = f"matches {'no' if cell.negated else 'every'} {noun}, since a comma means “or”"
    if both := meant_as_both(cell):
        ends = Range(both.low, None, both.low_closed), Range(None, both.high, False, both.high_closed)
        typed = " and ".join(end.written(show_value) for end in ends)
        return fault, f"for both at once, write {quote(f'not({typed})' if cell.negated else typed)}"
    if _covers_everything(cell, in_steps=spec is None or spec.type != "number"):
        valued = ", or write `not(null)` for any value but null" if spec and spec.optional else ""
        return fault, f"check its ends; to match anything, leave the cell empty{valued}"
    if len({span.low is None for span in comparisons}) < len(comparisons):
        return "has two comparisons that point the same way, and a comma means “or”", "reverse or remove one"
    return None


def _comparisons(cell: Cell) -> list[Range]:
    return [term for term in cell.terms if isinstance(term, Range) and None in (term.low, term.high)]


def _covers_everything(cell: Cell, *, in_steps: bool) -> bool:
    """Whether the cell's terms leave no value out. With `in_steps`, values are whole numbers or days."""
    first, *others = sorted(_spans(cell), key=lambda span: (span.low, not span.low_closed))
    reach, closed = first.high, first.high_closed
    for span in others:
        touches = span.low == reach and (closed or span.low_closed)
        follows = in_steps and closed and span.low_closed and _is_next(reach, span.low)
        if not (span.low < reach or touches or follows):
            return False
        reach, closed = max((reach, closed), (span.high, span.high_closed))
    return bool(first.low == -_INFINITY and reach == _INFINITY)


def _spans(cell: Cell) -> Iterator[Range]:
    """Each term as a range of numbers. Dates become day numbers, and open ends become infinite."""
    for span in (Range.of(term) for term in cell.terms if term is not None):
        low = -_INFINITY if span.low is None else _as_number(span.low)
        high = _INFINITY if span.high is None else _as_number(span.high)
        yield Range(low, high, span.low_closed, span.high_closed)


def _as_number(end: Any) -> Any:
    return date.fromisoformat(end).toordinal() if isinstance(end, str) else end


def _is_next(end: Any, start: Any) -> bool:
    return bool(end == int(end) and start == int(end) + 1)
