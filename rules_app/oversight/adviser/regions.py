"""Finding boxes in which staff keep giving the same answer. This module does not use Django.

A box is a set of cells, one for each field, as a rule has. The search represents a set of verdicts as an
integer with one bit for each verdict, the oldest in the lowest bit.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise, permutations
from math import comb
from typing import Any

from rules_app.engine import Cell, Range

# At least `AGREEMENT` of a box's verdicts must agree. A binomial test at the level `RISK` must also put the
# true share above `FLOOR`.
AGREEMENT = 0.95
FLOOR = 0.8
RISK = 0.05
MOST_BOXES = 3

_CUTS = 3
_BEAM = 12
_THRESHOLDS = 48
_TRIED = 6
_PENALTY = 9
_LATEST = 10

_LEAST_OF_A_VALUE = 2
# An empty corner of a box is cut off if chance alone would leave it empty less often than this.
_BY_CHANCE = 0.01

Cells = dict[str, Cell]
Values = Mapping[str, Any]


@dataclass(frozen=True)
class Box:
    """`support` and `against` are the indexes of the verdicts in the box that agree and that disagree."""

    cells: Cells
    support: list[int]
    against: list[int]


def chance(agreeing: int, total: int, share: float = FLOOR) -> float:
    """The probability that at least `agreeing` of `total` verdicts agree, if the true share is `share`."""
    whole = math.lgamma(total + 1)
    return sum(
        math.exp(
            whole
            - math.lgamma(k + 1)
            - math.lgamma(total - k + 1)
            + k * math.log(share)
            + (total - k) * math.log(1 - share)
        )
        for k in range(agreeing, total + 1)
    )


def is_enough_evidence(agrees: Sequence[bool], risk: float = RISK) -> bool:
    """Whether these verdicts, oldest first, are enough evidence for a rule.

    Two dissents among the latest suggest that the policy has changed, and rule it out.
    """
    count, total = sum(agrees), len(agrees)
    steady = sum(not agreed for agreed in agrees[-_LATEST:]) < 2
    return steady and count >= AGREEMENT * total and chance(count, total) <= risk


def find_boxes(
    rows: Sequence[Values], agrees: Sequence[bool], ordered: Mapping[str, bool], settled: Sequence[Cells] = ()
) -> Iterator[Box]:
    """Yield the best boxes of agreeing verdicts.

    `ordered` names the fields, and says which are numbers. Verdicts inside `settled` do not count as support.
    """
    if not is_enough_evidence([True] * sum(agrees)):
        return
    agreeing = _bits(agrees)
    fresh = agreeing & ~_bits(any(inside(cells, row) for cells in settled) for row in rows)
    cuts = [(name, cut) for name, is_number in ordered.items() for cut in _cuts(rows, name, is_number)]
    dissent = _bits(not agreed for agreed in agrees)
    for _ in range(MOST_BOXES):
        best, cells, held = 0, {}, 0
        for members, depth in _candidates(cuts, fresh, dissent):
            if _worth(members, fresh, dissent) - depth <= best:
                continue
            found = hull([rows[index] for index in _indexes(members & fresh)], ordered)
            covered = _bits(found is not None and inside(found, row) for row in rows)
            new, worth = covered & (fresh | dissent), _worth(covered, fresh, dissent) - depth
            # A cut that avoids dissent was picked from many, so each such cut requires stronger evidence.
            risk = RISK / (2 * len(ordered) or 1) ** (depth if dissent else 0)
            is_better = worth > best and 2 * new.bit_count() > covered.bit_count()
            if is_better and is_enough_evidence([agrees[index] for index in _indexes(new)], risk):
                best, cells, held = worth, found or {}, covered
        if not held:
            return
        yield Box(cells, _indexes(held & agreeing), _indexes(held & dissent))
        fresh &= ~held


def _bits(flags: Iterable[bool]) -> int:
    return int("".join("01"[flag] for flag in flags)[::-1] or "0", 2)


def _indexes(bits: int) -> list[int]:
    return [index for index, digit in enumerate(bin(bits)[:1:-1]) if digit == "1"]


def _worth(members: int, agreeing: int, dissent: int) -> int:
    return (members & agreeing).bit_count() - _PENALTY * (members & dissent).bit_count()


def _cuts(rows: Sequence[Values], name: str, is_number: bool) -> Iterator[int]:
    """Yield the sets of verdicts that one test of this field would select."""
    column = [row.get(name) for row in rows]
    if is_number:
        steps = sorted({value for value in column if value is not None})
        for step in steps[:: len(steps) // _THRESHOLDS + 1]:
            yield _bits(value is not None and value <= step for value in column)
            yield _bits(value is not None and value >= step for value in column)
    for kind in dict.fromkeys([None] if is_number else column):
        yield _bits(value == kind for value in column)
        yield _bits(value != kind for value in column)


def _candidates(cuts: list[tuple[str, int]], agreeing: int, dissent: int) -> list[tuple[int, int]]:
    """A beam search for sets with little dissent. Returns each with the number of cuts that produced it."""
    everything = agreeing | dissent
    usual = agreeing.bit_count() / max(1, everything.bit_count())

    def promise(members: int) -> float:
        count = members.bit_count()
        return ((members & agreeing).bit_count() - usual * count) / math.sqrt(count)

    depths: dict[int, int] = {everything: 0}
    beam = [everything]
    for depth in range(1, _CUTS + 1):
        best: dict[tuple[int, str], tuple[float, int]] = {}
        for members in beam:
            for name, cut in cuts:
                if (narrower := members & cut) & agreeing and narrower not in depths:
                    depths[narrower] = depth
                    if (score := promise(narrower)) > best.get((members, name), (0,))[0]:
                        best[members, name] = score, narrower
        beam = [members for _, members in sorted(best.values(), reverse=True)[:_BEAM]]
    by_worth = sorted(depths.items(), key=lambda candidate: -_worth(candidate[0], agreeing, dissent))
    return [
        candidate
        for depth in range(_CUTS + 1)
        for candidate in [x for x in by_worth if x[1] == depth][:_TRIED]
    ]


def inside(cells: Cells, values: Values) -> bool:
    return all(name in values and cell.matches(values[name]) for name, cell in cells.items())


def hull(rows: Sequence[Values], ordered: Mapping[str, bool]) -> Cells | None:
    """The smallest box around some verdicts, or None if nothing is left of them.

    Values seen only once, outliers, and combinations of values that never occur are left out.
    """
    cells = _around(rows, ordered)
    while cells is not None:
        rows = [row for row in rows if inside(cells, row)]
        corners = [(_chance_apart(*pair, len(rows)), min(pair, key=len)) for pair in _apart(rows, ordered)]
        chance, lesser = min(corners, key=lambda corner: corner[0], default=(1.0, set()))
        if chance >= _BY_CHANCE:
            return _around(rows, ordered, trim=False)
        rows = [row for index, row in enumerate(rows) if index not in lesser]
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
    """Yield pairs of row sets: one category, and a range or category that never occurs with it.

    For example, cheap meals and expensive laptops are no evidence about expensive meals.
    """
    kinds: dict[str, dict[Any, set[int]]] = {name: {} for name in ordered if not ordered[name]}
    for index, row in enumerate(rows):
        for name, indexes in kinds.items():
            indexes.setdefault(row[name], set()).add(index)
    for name, other in permutations(ordered, 2):
        for own in kinds[name].values() if len(kinds.get(name, ())) > 1 else ():
            if other in kinds:
                yield from ((own, rest) for rest in kinds[other].values() if own.isdisjoint(rest))
                continue
            numbers = {index: row[other] for index, row in enumerate(rows) if row[other] is not None}
            seen = [numbers[index] for index in own if index in numbers]
            low, high = (min(seen), max(seen)) if seen else (0, -1)
            yield own, {index for index, number in numbers.items() if number < low}
            yield own, {index for index, number in numbers.items() if number > high}


def _chance_apart(first: set[int], second: set[int], among: int) -> float:
    return comb(among - len(second), len(first)) / comb(among, len(first))


def _without_outliers(numbers: list[Any]) -> tuple[Any, Any]:
    """The lowest and highest number, leaving out ends beyond a gap wider than the interquartile range."""
    first, last = len(numbers) // 4, len(numbers) - 1 - len(numbers) // 4
    widest = numbers[last] - numbers[first]
    while first and numbers[first] - numbers[first - 1] <= widest:
        first -= 1
    while last < len(numbers) - 1 and numbers[last + 1] - numbers[last] <= widest:
        last += 1
    return numbers[first], numbers[last]


def within(cell: Cell, outer: Cell) -> Cell:
    """The part of `cell` that `outer` also matches."""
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

    ends = [
        end for term in outer.terms for end in ((term.low, term.high) if isinstance(term, Range) else (term,))
    ]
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
