"""The set of values that an input entry accepts, and the cells that accept the same."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from rules_app.engine import Cell, Range


@dataclass(frozen=True)
class Condition:
    """Any of `terms` (values and ranges), or if `negated` any other value. `null` is decided apart."""

    terms: tuple[Any, ...] = ()
    negated: bool = False
    null: bool = False

    @property
    def literals(self) -> list[Any]:
        """The values that it names, ends of ranges included."""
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
        theirs = _gaps(other.terms) if other.negated else other.terms
        return Condition(_gaps(_gaps(self.terms) + _gaps(theirs)), False, null)


ANYTHING = Condition((), True, True)


def cells_for(condition: Condition, field: dict[str, Any]) -> list[Cell | None]:
    """Cells of which exactly one matches each accepted value. None is the empty cell.

    FEEL's `not("a")` holds for null, and ours does not. For free text that takes a second cell.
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
        terms = tuple(filter(condition.accepts, listed)) if listed else _gaps(terms)
    terms = (*map(plain, terms), *[None] * null)
    return [Cell(terms)] if terms else []


def plain(value: Any) -> Any:
    """A FEEL value as a rulebook holds it, where a date is its ISO text."""
    if isinstance(value, Range):
        return Range(plain(value.low), plain(value.high), value.low_closed, value.high_closed)
    if isinstance(value, list):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, date) else value


def _gaps(terms: tuple[Any, ...]) -> tuple[Any, ...]:
    """All that lies outside some ordered terms."""
    # An edge lies just below (0) or just above (1) a value. The first number makes room for the infinities.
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
