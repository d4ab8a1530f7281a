"""The cells that enclose some verdicts and no more, and how they fit in a rule's own. No Django."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise, permutations
from math import comb
from typing import Any

from rules_app.engine import Cell, Range

_LEAST_OF_A_VALUE = 2
# A corner with no verdict in it is cut off where chance would leave it empty less often than this.
_BY_CHANCE = 0.01

Cells = dict[str, Cell]
Values = Mapping[str, Any]


def inside(cells: Cells, values: Values) -> bool:
    return all(name in values and cell.matches(values[name]) for name, cell in cells.items())


def hull(rows: Sequence[Values], ordered: Mapping[str, bool]) -> Cells | None:
    """The least box around some verdicts, less lone values, outliers and empty corners, if one is left."""
    cells = _around(rows, ordered)
    while cells is not None:
        rows = [row for row in rows if inside(cells, row)]
        corners = [(_chance_apart(*pair, len(rows)), min(pair, key=len)) for pair in _apart(rows, ordered)]
        chance, lesser = min(corners, key=lambda corner: corner[0], default=(1.0, set()))
        if chance >= _BY_CHANCE:
            return _around(rows, ordered, trim=False)
        rows = [row for place, row in enumerate(rows) if place not in lesser]
        cells = _around(rows, ordered, trim=False)
    return None


def _around(rows: Sequence[Values], ordered: Mapping[str, bool], *, trim: bool = True) -> Cells | None:
    cells = {}
    for name, is_number in ordered.items():
        column = [row[name] for row in rows if name in row]
        numbers = sorted(value for value in column if is_number and value is not None)
        kinds = Counter(value for value in column if not is_number or value is None)
        terms = sorted((kind for kind, count in kinds.items() if count >= _LEAST_OF_A_VALUE), key=str)
        if len(numbers) >= _LEAST_OF_A_VALUE:
            low, high = _without_outliers(numbers) if trim else (numbers[0], numbers[-1])
            terms.append(low if low == high else Range(low, high, True, True))
        if not terms:
            return None
        cells[name] = Cell(tuple(terms))
    return cells


def _apart(rows: Sequence[Values], ordered: Mapping[str, bool]) -> Iterator[tuple[set[int], set[int]]]:
    """The rows of one category, beside those of a stretch or a category with which it never occurs.

    Cheap meals and dear laptops are no evidence about dear meals.
    """
    kinds: dict[str, dict[Any, set[int]]] = {name: {} for name in ordered if not ordered[name]}
    for place, row in enumerate(rows):
        for name, places in kinds.items():
            places.setdefault(row[name], set()).add(place)
    for name, other in permutations(ordered, 2):
        for own in kinds[name].values() if len(kinds.get(name, ())) > 1 else ():
            if other in kinds:
                yield from ((own, theirs) for theirs in kinds[other].values() if own.isdisjoint(theirs))
                continue
            numbers = {place: row[other] for place, row in enumerate(rows) if row[other] is not None}
            seen = [numbers[place] for place in own if place in numbers]
            low, high = (min(seen), max(seen)) if seen else (0, -1)
            yield own, {place for place, number in numbers.items() if number < low}
            yield own, {place for place, number in numbers.items() if number > high}


def _chance_apart(first: set[int], second: set[int], among: int) -> float:
    return comb(among - len(second), len(first)) / comb(among, len(first))


def _without_outliers(numbers: list[Any]) -> tuple[Any, Any]:
    """An end is dropped where the gap before it is wider than the middle half of all the values."""
    first, last = len(numbers) // 4, len(numbers) - 1 - len(numbers) // 4
    widest = numbers[last] - numbers[first]
    while first and numbers[first] - numbers[first - 1] <= widest:
        first -= 1
    while last < len(numbers) - 1 and numbers[last + 1] - numbers[last] <= widest:
        last += 1
    return numbers[first], numbers[last]


def within(cell: Cell, outer: Cell) -> Cell:
    """The part of a found cell that a rule's own cell matches too."""
    terms: list[Any] = []
    for term in cell.terms:
        terms += _clipped(term, outer) if isinstance(term, Range) else [term] * outer.matches(term)
    return Cell(tuple(terms))


def lies_within(cell: Cell, outer: Cell) -> bool:
    if cell == outer:
        return True
    spans = [term for term in cell.terms if isinstance(term, Range)]
    bounded = all(isinstance(end, int | Decimal) for span in spans for end in (span.low, span.high))
    return bounded and not cell.negated and set(within(cell, outer).terms) == set(cell.terms)


def _clipped(span: Range, outer: Cell) -> list[Any]:
    def both(point: Any) -> bool:
        return span.contains(point) and outer.matches(point)

    ends = [end for one in outer.terms for end in ((one.low, one.high) if isinstance(one, Range) else (one,))]
    points = sorted({span.low, span.high, *(end for end in ends if end is not None and span.contains(end))})
    pieces: list[Range] = []
    for low, high in pairwise(points):
        if outer.matches((Decimal(low) + high) / 2):
            piece = Range(low, high, both(low), both(high))
            if pieces and pieces[-1].high == low and piece.low_closed:
                last = pieces.pop()
                piece = Range(last.low, high, last.low_closed, piece.high_closed)
            pieces.append(piece)
    alone = [at for at in points if both(at) and not any(piece.contains(at) for piece in pieces)]
    return [*pieces, *alone]
