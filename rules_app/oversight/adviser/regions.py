"""Finding boxes of the table's fields in which people keep giving one answer. No Django.

A set of verdicts is an integer, with one bit for each, from the oldest up.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .boxes import Cells, Values, hull, inside

# Of the verdicts in a box this share agree, and it must be unlikely that the true share is below `FLOOR`.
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


@dataclass(frozen=True)
class Box:
    """`support` and `against` are places in the list of verdicts."""

    cells: Cells
    support: list[int]
    against: list[int]


def chance(agreeing: int, total: int, share: float = FLOOR) -> float:
    """Of so many or more agreeing, if only `share` of all such requests would."""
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


def is_sound(agrees: Sequence[bool], risk: float = RISK) -> bool:
    """Two dissents among the latest suggest that the policy has changed."""
    count, total = sum(agrees), len(agrees)
    steady = sum(not one for one in agrees[-_LATEST:]) < 2
    return steady and count >= AGREEMENT * total and chance(count, total) <= risk


def find_boxes(
    rows: Sequence[Values], agrees: Sequence[bool], ordered: Mapping[str, bool], settled: Sequence[Cells] = ()
) -> Iterator[Box]:
    """`ordered` names the fields, and says which are numbers. What `settled` covers supports no box."""
    if not is_sound([True] * sum(agrees)):
        return
    agreeing = _bits(agrees)
    fresh = agreeing & ~_bits(any(inside(cells, row) for cells in settled) for row in rows)
    cuts = [(name, cut) for name, is_number in ordered.items() for cut in _cuts(rows, name, is_number)]
    dissent = _bits(not one for one in agrees)
    for _ in range(MOST_BOXES):
        best, cells, held = 0, {}, 0
        for members, depth in _candidates(cuts, fresh, dissent):
            if _worth(members, fresh, dissent) - depth <= best:
                continue
            found = hull([rows[place] for place in _places(members & fresh)], ordered)
            within = _bits(found is not None and inside(found, row) for row in rows)
            new, worth = within & (fresh | dissent), _worth(within, fresh, dissent) - depth
            # A cut that avoids dissent was picked from many, so it raises the evidence that is asked for.
            risk = RISK / (2 * len(ordered) or 1) ** (depth if dissent else 0)
            is_better = worth > best and 2 * new.bit_count() > within.bit_count()
            if is_better and is_sound([agrees[place] for place in _places(new)], risk):
                best, cells, held = worth, found or {}, within
        if not held:
            return
        yield Box(cells, _places(held & agreeing), _places(held & dissent))
        fresh &= ~held


def _bits(flags: Iterable[bool]) -> int:
    return int("".join("01"[flag] for flag in flags)[::-1] or "0", 2)


def _places(bits: int) -> list[int]:
    return [place for place, digit in enumerate(bin(bits)[:1:-1]) if digit == "1"]


def _worth(members: int, agreeing: int, dissent: int) -> int:
    return (members & agreeing).bit_count() - _PENALTY * (members & dissent).bit_count()


def _cuts(rows: Sequence[Values], name: str, is_number: bool) -> Iterator[int]:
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
    """A beam search for pure sets, each with the number of cuts that make it."""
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
    by_worth = sorted(depths.items(), key=lambda one: -_worth(one[0], agreeing, dissent))
    return [one for depth in range(_CUTS + 1) for one in [x for x in by_worth if x[1] == depth][:_TRIED]]
