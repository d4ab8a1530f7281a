"""Finds exactly which rows of a table can match the same input, and an example of such an input."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from decimal import Context, Decimal
from functools import reduce
from itertools import accumulate, pairwise
from math import ceil, floor
from operator import and_, or_, xor
from typing import Any

from rules_app.engine import Range

from .conditions import ANYTHING, Condition
from .tables import Column, Row, Table

_BLOCK = 128
_EXACT = Context(prec=1000)


def overlapping_rows(table: Table) -> list[int]:
    """Returns, for each row, a bitset of the rows that can match an input that it matches."""
    overlaps = [(1 << len(table.rows)) - 1] * len(table.rows)
    for column in table.inputs.values():
        conditions = [row.conditions.get(column.name, ANYTHING) for row in table.rows]
        overlaps = list(map(and_, overlaps, _overlaps_in(column, conditions)))
    return overlaps


def shared_input(table: Table, first: Row, second: Row) -> dict[str, Any]:
    """Returns an input that both rows match, with null only where no other value would match."""
    example = {}
    for name in table.inputs:
        pair = [row.conditions.get(name, ANYTHING) for row in (first, second)]
        if pair != [ANYTHING, ANYTHING]:
            values = _points(table.inputs[name], pair)
            shared = (value for value in values if all(condition.accepts(value) for condition in pair))
            example[name] = next(shared, None)
    return example


def _overlaps_in(column: Column, conditions: list[Condition]) -> list[int]:
    """Returns the overlaps within one column.

    The column's values are reduced to sample points, with null last, so each condition is some runs of
    points.
    """
    points = _points(column, conditions)
    runs = {condition: _runs(condition, points) for condition in set(conditions)}
    toggles = [0] * (len(points) + 2)
    for number, condition in enumerate(conditions):
        for start, stop in runs[condition]:
            toggles[start] ^= 1 << number
            toggles[stop] ^= 1 << number
    holders = list(accumulate(toggles, xor))
    blocks = [_union(holders[start : start + _BLOCK]) for start in range(0, len(holders), _BLOCK)]

    def within(start: int, stop: int) -> int:
        first, last = ceil(start / _BLOCK), stop // _BLOCK
        if first >= last:
            return _union(holders[start:stop])
        return _union(holders[start : first * _BLOCK] + blocks[first:last] + holders[last * _BLOCK : stop])

    overlaps = {condition: _union(within(*run) for run in found) for condition, found in runs.items()}
    return [overlaps[condition] for condition in conditions]


def _union(bitsets: Iterable[int]) -> int:
    return reduce(or_, bitsets, 0)


def _runs(condition: Condition, points: list[Any]) -> list[tuple[int, int]]:
    """Returns the points that a condition accepts, as half-open index ranges that do not overlap."""
    spans = []
    for span in map(Range.of, condition.terms):
        find_start = bisect_left if span.low_closed else bisect_right
        find_stop = bisect_right if span.high_closed else bisect_left
        start = 0 if span.low is None else find_start(points, span.low)
        spans.append((start, len(points) if span.high is None else find_stop(points, span.high)))
    runs, reached = [], 0
    for start, stop in (*sorted(spans), (len(points), len(points))):
        runs.append((reached, start) if condition.negated else (max(start, reached), stop))
        reached = max(reached, stop)
    null = [(len(points), len(points) + 1)] * condition.null
    return [(start, stop) for start, stop in runs if start < stop] + null


def _points(column: Column, conditions: list[Condition]) -> list[Any]:
    """Returns, in order, one value from each interval within which the conditions all give one answer."""
    named = {value for condition in (*set(conditions), column.allowed) for value in condition.literals}
    points = set(named)
    if column.kind == "boolean":
        points = {False, True}
    elif column.kind == "integer":
        points = {near for value in named for near in range(floor(value) - 1, ceil(value) + 2)} or {0}
    elif column.kind == "number":
        ends = sorted(map(Decimal, named or [0]))
        points |= {_EXACT.divide(_EXACT.add(low, high), 2) for low, high in pairwise(ends)}
        points |= {floor(ends[0]) - 1, ceil(ends[-1]) + 1}
    elif column.kind == "date" and named:
        for day, step in ((day, step) for day in named for step in (-1, 1)):
            with suppress(OverflowError):
                points.add(day + timedelta(step))
    else:
        points.add(next(text for n in range(len(named) + 1) if (text := "other" + "!" * n) not in named))
    allowed = Condition(tuple(dict.fromkeys(column.allowed.terms)), column.allowed.negated)
    ordered = sorted(points)
    return [point for start, stop in _runs(allowed, ordered) for point in ordered[start:stop]]
