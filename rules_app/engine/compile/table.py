"""The matcher: each value of a column stands for a bitset of the rules that accept it.

The first rule has the highest bit, so the winner is found by `bit_length` in constant time.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from operator import xor
from typing import Any

from ..parse.cells import Cell, Range
from ..parse.document import FieldSpec
from ..parse.values import check_value
from .rules import Rule

# Every number between these passes the check on digits.
_SMALLEST, _LARGEST = 1e-100, 1e100
# Counts and days are mostly small, so these are looked up rather than searched for.
_COMMON_COUNTS = range(400)


class Column:
    """`tested` holds the rules with a cell here, `free` the others, and `null` those that accept null.

    `listed` maps values of `listed_type` that are known to be valid straight to their rules.
    """

    def __init__(self, spec: FieldSpec, cells: Mapping[int, Cell], everything: int) -> None:
        self.spec = spec
        self.tested = sum(cells)
        self.free = everything ^ self.tested
        self.null = self.free | sum(bit for bit, cell in cells.items() if cell.matches(None))
        self.unlisted = self.free | sum(bit for bit, cell in cells.items() if cell.negated)
        self.listed: dict[Any, int] = {}
        self.listed_type: type = bool if spec.type == "boolean" else str

    def accepts(self, value: Any) -> int:
        """The rules that accept a checked value."""
        raise NotImplementedError

    def check_and_accept(self, value: object) -> int:
        return self.accepts(check_value(self.spec, value))


class DiscreteColumn(Column):
    def __init__(self, spec: FieldSpec, cells: Mapping[int, Cell], everything: int) -> None:
        super().__init__(spec, cells, everything)
        values = (True, False) if spec.type == "boolean" else spec.values
        self.listed = dict.fromkeys(values, self.unlisted)
        for bit, cell in cells.items():
            for value in set(cell.terms) - {None}:
                self.listed[value] = self.listed.get(value, self.unlisted) ^ bit

    def accepts(self, value: Any) -> int:
        return self.listed.get(value, self.unlisted)


class OrderedColumn(Column):
    """The bounds cut the line into regions: below the first, the first itself, up to the second..."""

    def __init__(self, spec: FieldSpec, cells: Mapping[int, Cell], everything: int) -> None:
        super().__init__(spec, cells, everything)
        spans = {bit: [Range.of(t) for t in cell.terms if t is not None] for bit, cell in cells.items()}
        ends = {end for ranges in spans.values() for span in ranges for end in (span.low, span.high)}
        self.points = sorted(ends - {None})
        region_of = {point: 2 * index + 1 for index, point in enumerate(self.points)}
        flips = [self.unlisted] + [0] * (2 * len(self.points) + 1)
        for bit, ranges in spans.items():
            for start, stop in _runs(ranges, region_of, len(flips) - 1):
                flips[start] ^= bit
                flips[stop] ^= bit
        self.regions: list[int] = list(accumulate(flips, xor))
        self._floats = [] if spec.type == "date" else [*map(float, self.points), float("inf")]
        self._between = self.regions[::2]
        self._quick = {"integer": (int,), "number": (float, int)}.get(spec.type, ())
        self.listed_type = str if spec.type == "date" else int
        self.listed = {point: self.regions[region] for point, region in region_of.items()}
        if spec.type != "date":
            self.listed |= {number: self.accepts(number) for number in _COMMON_COUNTS}

    def accepts(self, value: Any) -> int:
        index = bisect_left(self.points, value)
        on_point: bool = index < len(self.points) and self.points[index] == value
        return self.regions[2 * index + on_point]

    def check_and_accept(self, value: Any) -> int:
        # Rounding to a float keeps order, so only a tie needs the exact comparison.
        if type(value) in self._quick and (_SMALLEST < value < _LARGEST or -_LARGEST < value < -_SMALLEST):
            rounded = value + 0.0
            index = bisect_left(self._floats, rounded)
            if self._floats[index] != rounded:
                return self._between[index]
        return self.accepts(check_value(self.spec, value))


class Table:
    def __init__(self, fields: Mapping[str, FieldSpec], rules: Sequence[Rule]) -> None:
        self.rules = rules
        cells: dict[str, dict[int, Cell]] = defaultdict(dict)
        self.enabled = 0
        for index, rule in enumerate(rules):
            if not rule.spec.disabled:
                bit = 1 << (len(rules) - 1 - index)
                self.enabled |= bit
                for name, cell in rule.cells.items():
                    cells[name][bit] = cell
        self.columns = {
            name: (OrderedColumn if spec.is_ordered else DiscreteColumn)(spec, cells[name], self.enabled)
            for name, spec in fields.items()
            if name in cells
        }

    def columns_for(self, intent: str | None) -> list[str]:
        """The columns that the rules for an intent test."""
        rules = self.enabled
        if intent is not None and "intent" in self.columns:
            rules &= self.columns["intent"].accepts(intent)
        return [name for name, column in self.columns.items() if rules & column.tested]

    def match(self, values: Mapping[str, Any]) -> tuple[Rule | None, Iterator[Rule]]:
        """The first rule that matches, and the rules before it that fail only on absent values."""
        possible = certain = self.enabled
        for name, column in self.columns.items():
            if name not in values:
                certain &= column.free
            else:
                possible &= column.null if values[name] is None else column.accepts(values[name])
        rank = (certain & possible).bit_length()
        return self.rules[-rank] if rank else None, self._rules_in(possible >> rank << rank)

    def _rules_in(self, mask: int) -> Iterator[Rule]:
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
