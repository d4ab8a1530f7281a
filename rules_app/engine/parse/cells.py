"""A cell of the decision table, and how it is written as data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..problems import InvalidValue, quote, unknown
from .document import TypeSpec
from .values import check_number, check_value

_BOUNDS = ("gt", "gte", "lt", "lte")


@dataclass(frozen=True, slots=True)
class Range:
    """A range of numbers or dates. An end that is None is unbounded."""

    low: Any = None
    high: Any = None
    low_closed: bool = False
    high_closed: bool = False

    @classmethod
    def of(cls, term: Any) -> "Range":
        """A term as a range. A single value becomes the range that contains only that value."""
        return term if isinstance(term, Range) else cls(term, term, True, True)

    def contains(self, value: Any) -> bool:
        above = self.low is None or value > self.low or (self.low_closed and value == self.low)
        below = self.high is None or value < self.high or (self.high_closed and value == self.high)
        return above and below

    def written(self, write_end: Callable[[Any], str]) -> str:
        """The range as one of DMN's unary tests, such as `[1..5)`."""
        if self.high is None:
            return f"{'>=' if self.low_closed else '>'} {write_end(self.low)}"
        if self.low is None:
            return f"{'<=' if self.high_closed else '<'} {write_end(self.high)}"
        opening, closing = "[" if self.low_closed else "(", "]" if self.high_closed else ")"
        return f"{opening}{write_end(self.low)}..{write_end(self.high)}{closing}"

    def to_data(self) -> dict[str, Any]:
        ends = {"gte" if self.low_closed else "gt": self.low, "lte" if self.high_closed else "lt": self.high}
        return {key: bound for key, bound in ends.items() if bound is not None}


@dataclass(frozen=True, slots=True)
class Cell:
    """A condition on one field. It matches any of its `terms`: values, ranges, or None for null.

    If it is `negated`, it matches every other value except null.
    """

    terms: tuple[Any, ...]
    negated: bool = False

    def matches(self, value: Any) -> bool:
        if value is None:
            return not self.negated and None in self.terms
        listed = any(
            term.contains(value) if isinstance(term, Range) else term == value for term in self.terms
        )
        return listed != self.negated

    def to_data(self) -> Any:
        terms = [term.to_data() if isinstance(term, Range) else term for term in self.terms]
        if self.negated:
            return {"not": terms}
        return terms[0] if len(terms) == 1 else terms


def cell_from_data(spec: TypeSpec, data: object) -> Cell:
    if not spec.is_scalar:
        raise InvalidValue(
            f"a field of type `{spec.type}` cannot stand in a cell; test it in a `state` field and use that"
        )
    negated = isinstance(data, dict) and "not" in data
    if isinstance(data, dict) and negated:
        if len(data) > 1:
            raise InvalidValue("`not` stands alone in its cell; put everything that it excludes inside it")
        data = data["not"]
    terms = data if isinstance(data, list) else [data]
    if not terms:
        raise InvalidValue(
            "an empty list says nothing; name a value, or leave the cell out to match anything"
        )
    return Cell(tuple(_term(spec, term) for term in terms), negated)


def _term(spec: TypeSpec, data: object) -> Any:
    if data is None:
        if not spec.optional:
            raise InvalidValue("`null` never matches a field that is not optional; make the field optional")
        return None
    if isinstance(data, list):
        raise InvalidValue("a list cannot stand inside a list; write one flat list")
    if isinstance(data, dict):
        return _range(spec, data)
    try:
        return check_value(spec, data)
    except InvalidValue as error:
        if spec.is_ordered and isinstance(data, str) and data.startswith(("<", ">", "[", "(")):
            raise InvalidValue(f"{error}; in a file, write a range as a map such as `{{gt: 500}}`") from None
        raise


def _range(spec: TypeSpec, data: dict[str, Any]) -> Range:
    for key in data:
        if key == "not":
            raise InvalidValue("`not` cannot stand inside a list or another `not`; put it around the cell")
        if key not in _BOUNDS:
            raise InvalidValue(unknown("comparison", key, (*_BOUNDS, "not")))
    if not data:
        raise InvalidValue("an empty map says nothing; leave the cell out to match anything")
    if not spec.is_ordered:
        raise InvalidValue(f"a range needs a field of type number, integer or date; this is `{spec.type}`")
    for first, second in (("gt", "gte"), ("lt", "lte")):
        if first in data and second in data:
            raise InvalidValue(f"`{first}` and `{second}` set the same end of the range; keep one")
    ends = {
        key: check_value(spec, bound) if spec.type == "date" else check_number(bound)
        for key, bound in data.items()
    }
    low, high = ends.get("gt", ends.get("gte")), ends.get("lt", ends.get("lte"))
    span = Range(low, high, "gte" in ends, "lte" in ends)
    if low is not None and high is not None and low >= high and not span.contains(low):
        raise InvalidValue(f"nothing lies in the range from {quote(low)} to {quote(high)}; check its ends")
    return span
