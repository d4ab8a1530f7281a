"""The set of values that a DMN input entry accepts, and the rulebook cells that accept the same set."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from rules_app.engine import Cell, Range


@dataclass(frozen=True)
class Condition:
    """Accepts `terms` (values and ranges) or, if `negated`, all other values. Accepts null if `null`."""

    terms: tuple[Any, ...] = ()
    negated: bool = False
    null: bool = False

    @property
    def literals(self) -> list[Any]:
        """The values that the terms name, including the ends of ranges."""
        ends = ((term.low, term.high) if isinstance(term, Range) else (term,) for term in self.terms)
        return [value for pair in ends for value in pair if value is not None]

    @property
    def has_ranges(self) -> bool:
        return any(isinstance(term, Range) for term in self.terms)

    def accepts(self, value: Any) -> bool:
        return self.null if value is None else Cell(self.terms, self.negated).matches(value)

    def __and__(self, other: "Condition") -> "Condition":
        null = self.null and other.null
        if self.negated and other.negated:
            return Condition(tuple(dict.fromkeys(self.terms + other.terms)), True, null)
        if self.negated:
            return other & self
        if not self.has_ranges or (other.negated and not other.terms):
            kept = (term for term in self.terms if isinstance(term, Range) or other.accepts(term))
            return Condition(tuple(kept), False, null)
        others = _complement(other.terms) if other.negated else other.terms
        return Condition(_complement(_complement(self.terms) + _complement(others)), False, null)


ANYTHING = Condition((), True, True)


def cells_for(condition: Condition, field: dict[str, Any]) -> list[Cell | None]:
    """Returns cells such that exactly one matches each accepted value. None is the empty cell.

    FEEL's `not("a")` matches null, and a rulebook's does not. For free text, null then needs a second cell.
    """
    optional = field.get("optional", False)
    terms, null = condition.terms, condition.null and optional
    if condition.negated:
        if not terms:
            return [Cell((None,), True) if optional and not null else None]
        if not null:
            return [Cell(tuple(map(plain, terms)), True)]
        if field["type"] == "string":
            return [Cell(terms, True), Cell((None,))]
        listed = {"enum": field.get("values"), "boolean": [True, False]}.get(field["type"])
        terms = tuple(filter(condition.accepts, listed)) if listed else _complement(terms)
    terms = (*map(plain, terms), *[None] * null)
    return [Cell(terms)] if terms else []


def plain(value: Any) -> Any:
    """Converts a FEEL value to a rulebook's, in which a date is its ISO text."""
    if isinstance(value, Range):
        return Range(plain(value.low), plain(value.high), value.low_closed, value.high_closed)
    if isinstance(value, list):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, date) else value


def _complement(terms: tuple[Any, ...]) -> tuple[Any, ...]:
    """Returns the values and ranges that lie outside some terms of numbers or dates."""
    # An edge is (-1 or 1 for an infinity and otherwise 0, a value, 0 for just below it or 1 for just above).
    bottom, top = (-1, None, 0), (1, None, 0)
    spans = sorted(
        (
            bottom if span.low is None else (0, span.low, int(not span.low_closed)),
            top if span.high is None else (0, span.high, int(span.high_closed)),
        )
        for span in map(Range.of, terms)
    )
    found: list[Any] = []
    reached: tuple[int, Any, int] = bottom
    for start, end in (*spans, (top, top)):
        if reached < start:
            low, high = reached[1], start[1]
            if low is not None and low == high:
                found.append(low)
            else:
                found.append(Range(low, high, low is not None and not reached[2], bool(start[2])))
        reached = max(reached, end)
    return tuple(found)
