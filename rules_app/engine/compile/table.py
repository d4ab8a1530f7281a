"""The decision table, compiled so that each value of a column maps to a bitset of the rules that accept it.

A rule's rank is the position of its bit, counted from 1. The first rule has the highest rank, so `bit_length`
finds the winner in constant time.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from math import inf, nextafter
from operator import xor
from typing import Any, Generic, Protocol, TypeVar

from ..parse.cells import Cell, Range
from ..parse.document import FieldSpec
from ..parse.plain import exact
from ..problems import InvalidValue

# A number whose size is between these passes the check on digits and, if it is whole, is exactly a float.
_SMALLEST, _LARGEST = 1e-100, 1e15
# Counts and days are mostly small, so these are looked up rather than searched for.
_COMMON_COUNTS = range(400)


class _Row(Protocol):
    """A rule, or a row of a value table."""

    @property
    def spec(self) -> Any: ...

    @property
    def cells(self) -> Mapping[str, Cell]: ...


class _Catalog(Protocol):
    """What a table needs of the catalog, which itself holds the value tables."""

    @property
    def fields(self) -> Mapping[str, FieldSpec]: ...

    @property
    def checks(self) -> Mapping[str, Callable[[object], Any]]: ...

    @property
    def null_if_absent(self) -> frozenset[str]: ...


R = TypeVar("R", bound=_Row)
# Each cell with its rule's bit. Bits make poor dict keys: Python gives powers of two only 61 hashes.
_Cells = Sequence[tuple[int, Cell]]


class Column:
    """One field's cells.

    The bitset `tested` has the rules with a cell here, and `null` those that accept null.

    Two tables give the rules for a value without checking it first. `listed` has the values of `listed_type`
    that are known to be valid. For a value of one of `number_types`, `by_edge[n]` has the rules for the
    numbers above `edges[n - 1]` up to `edges[n]`, or None if those numbers need checking.
    """

    def __init__(self, catalog: _Catalog, name: str, cells: _Cells, everything: int) -> None:
        self.spec = spec = catalog.fields[name]
        self.check = catalog.checks[name]
        self.null_if_absent = name in catalog.null_if_absent
        self.tested = sum(bit for bit, _ in cells)
        free = everything ^ self.tested
        self.null = free | sum(bit for bit, cell in cells if cell.matches(None))
        self.unlisted = free | sum(bit for bit, cell in cells if cell.negated)
        self.listed: dict[Any, int] = {}
        self.listed_type: type = bool if spec.type == "boolean" else str
        self.number_types = {"integer": (int,), "number": (float, int)}.get(spec.type, ())
        self.edges: list[float] = []
        self.by_edge: list[int | None] = []

    def accepts(self, value: Any) -> int:
        """The rules that accept a checked value."""
        raise NotImplementedError


class DiscreteColumn(Column):
    """A column of text, enum values or booleans."""

    def __init__(self, catalog: _Catalog, name: str, cells: _Cells, everything: int) -> None:
        super().__init__(catalog, name, cells, everything)
        spec = self.spec
        values = (True, False) if spec.type == "boolean" else spec.values
        self.listed = dict.fromkeys(values, self.unlisted)
        for bit, cell in cells:
            for value in set(cell.terms) - {None}:
                self.listed[value] = self.listed.get(value, self.unlisted) ^ bit

    def accepts(self, value: Any) -> int:
        return self.listed.get(value, self.unlisted)


class OrderedColumn(Column):
    """A column of numbers or dates.

    Its cells' bounds, the `points`, cut the line into regions: below the first point, the point itself,
    between it and the second, and so on.
    """

    def __init__(self, catalog: _Catalog, name: str, cells: _Cells, everything: int) -> None:
        super().__init__(catalog, name, cells, everything)
        spec = self.spec
        spans = [(bit, [Range.of(t) for t in cell.terms if t is not None]) for bit, cell in cells]
        ends = {end for _, ranges in spans for span in ranges for end in (span.low, span.high)}
        self.points = sorted(ends - {None})
        region_of = {point: 2 * index + 1 for index, point in enumerate(self.points)}
        flips = [self.unlisted] + [0] * (2 * len(self.points) + 1)
        for bit, ranges in spans:
            for start, stop in _runs(ranges, region_of, len(flips) - 1):
                flips[start] ^= bit
                flips[stop] ^= bit
        self.regions: list[int] = list(accumulate(flips, xor))
        self.listed_type = str if spec.type == "date" else int
        self.listed = {point: self.regions[region] for point, region in region_of.items()}
        if spec.type != "date":
            self.listed |= {number: self.accepts(number) for number in _COMMON_COUNTS}
            self._index_floats()

    def accepts(self, value: Any) -> int:
        index = bisect_left(self.points, value)
        on_point: bool = index < len(self.points) and self.points[index] == value
        return self.regions[2 * index + on_point]

    def _index_floats(self) -> None:
        """Rounding keeps order, so the rules change only at a bound's nearest float and just after it."""
        nearest = [*map(float, self.points), _SMALLEST, _LARGEST, -_SMALLEST, -_LARGEST]
        self.edges = sorted({*nearest, *(nextafter(edge, -inf) for edge in nearest), inf})
        self.by_edge = [
            self.accepts(exact(edge)) if _SMALLEST < abs(edge) < _LARGEST else None for edge in self.edges
        ]


class Table(Generic[R]):
    """The enabled rules, by column. With `open_ended`, a fact that is not a field is ignored."""

    def __init__(self, catalog: _Catalog, rules: Sequence[R], *, open_ended: bool) -> None:
        self.rules = rules
        self.open_ended = open_ended
        cells: dict[str, list[tuple[int, Cell]]] = defaultdict(list)
        self.enabled = 0
        for index, rule in enumerate(rules):
            if not rule.spec.disabled:
                bit = 1 << (len(rules) - 1 - index)
                self.enabled |= bit
                for name, cell in rule.cells.items():
                    cells[name].append((bit, cell))
        self.columns = {
            name: (OrderedColumn if spec.is_ordered else DiscreteColumn)(
                catalog, name, cells[name], self.enabled
            )
            for name, spec in catalog.fields.items()
            if name in cells
        }
        self._listings = [(name, c.listed_type, c.listed, c) for name, c in self.columns.items()]
        self._tested_by: dict[int, list[str]] = {}
        self._width = len(self.columns)
        self._untested = [(name, check) for name, check in catalog.checks.items() if name not in cells]

    def columns_for(self, intent: str | None) -> list[str]:
        """The columns that the rules for an intent test. With None, all columns."""
        if (rules := self.for_intent(intent)) not in self._tested_by:
            self._tested_by[rules] = [name for name, column in self.columns.items() if rules & column.tested]
        return self._tested_by[rules].copy()

    def for_intent(self, intent: str | None) -> int:
        column = self.columns.get("intent")
        return self.enabled if intent is None or column is None else column.accepts(intent)

    def winning_rank(self, values: Mapping[str, Any], derive: Callable[[str], None]) -> int | None:
        """The winner's rank, or None if a column on the way to it has no value.

        `derive` is asked to add to the checked `values` only the columns that it takes to find the winner.
        """
        possible, seen = self.for_intent(values.get("intent")), {"intent"} & values.keys()
        while rank := possible.bit_length():
            for name in self.rules[-rank].cells:
                if name in seen:
                    continue
                if name not in values:
                    derive(name)
                    if name not in values:
                        return None
                seen.add(name)
                column, value = self.columns[name], values[name]
                possible &= column.null if value is None else column.accepts(value)
                if possible.bit_length() != rank:
                    break
            else:
                break
        return rank

    def match(self, values: Mapping[str, Any], checked: bool) -> tuple[int, int]:
        """Two bitsets: the rules that no value rules out, and the rules that test a field with no value.

        Unless the values are `checked`, they are a caller's facts. They are then checked in the same pass,
        which raises `InvalidValue`, and an optional field that is left out is null.
        """
        possible, incomplete = self.enabled, 0
        others = len(values) - self._width  # How many of the values are in no column.
        for name, listed_type, listed, column in self._listings:
            value: Any = values.get(name)
            if type(value) is listed_type and value in listed:
                possible &= listed[value]
            elif (
                type(value) in column.number_types
                and (rules := column.by_edge[bisect_left(column.edges, value)]) is not None
            ):
                possible &= rules
            elif value is not None:
                possible &= column.accepts(value if checked else column.check(value))
            else:
                others += name not in values
                if column.spec.optional if name in values else column.null_if_absent and not checked:
                    possible &= column.null
                else:
                    incomplete |= column.tested
        if others and not checked:
            for name, check in self._untested:
                if name in values:
                    others -= 1
                    if (value := values[name]) is not None:
                        check(value)
            if others and not self.open_ended:
                raise InvalidValue("a fact is not a field")
        return possible, incomplete

    def possible(self, values: Mapping[str, Any]) -> Iterator[R]:
        """The rules that checked values do not rule out. A field that is not among them has no value."""
        return self.rules_in(self.match(values, True)[0])

    def winner(self, values: Mapping[str, Any]) -> R | None:
        possible, incomplete = self.match(values, True)
        return next(self.rules_in(possible & ~incomplete), None)

    def rules_in(self, mask: int) -> Iterator[R]:
        """The rules of a bitset, in table order."""
        while rank := mask.bit_length():
            yield self.rules[-rank]
            mask ^= 1 << (rank - 1)


def _runs(ranges: list[Range], region_of: dict[Any, int], count: int) -> Iterator[tuple[int, int]]:
    """The regions that `ranges` cover, as half-open runs that do not overlap."""
    covered = 0
    for start, stop in sorted(
        (
            0 if span.low is None else region_of[span.low] + (not span.low_closed),
            count if span.high is None else region_of[span.high] + span.high_closed,
        )
        for span in ranges
    ):
        if stop > covered:
            yield max(start, covered), stop
            covered = stop
