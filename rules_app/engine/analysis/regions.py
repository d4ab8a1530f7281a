"""The inputs on which two tables do different things, as maximal regions."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from .behaviour import loosens
from .bits import below, grouped, members
from .budget import Budget
from .search import Search, essential
from .space import Box, meet, with_mask
from .table_pairs import Pairing

MAX_REGIONS = 200
_STEPS_PER_PAIR = 150


@dataclass
class Region:
    """A box in which the old table always does what row `old` does, and the new what row `new` does.

    `idle` are the places of its conditions that say nothing, as they hold wherever what changed was done.
    """

    box: Box
    old: int
    new: int
    winners: int = 0
    idle: set[int] = field(default_factory=set)


@dataclass
class Differences:
    regions: list[Region] = field(default_factory=list)
    undecided: bool = False
    truncated: bool = False


def differences(pairing: Pairing, budget: Budget) -> Differences:
    limit = budget.left // (_STEPS_PER_PAIR + 10 * len(pairing.space.axes))
    pairs = list(islice((pair for pair in pairing.suspects() if _worth_listing(pairing, *pair)), limit + 1))
    found = Differences(undecided=len(pairs) > limit)
    rows = pairing.rows
    pairs.sort(key=lambda pair: not loosens(rows[pair[0]].instruction, rows[pair[1]].instruction))
    groups: dict[object, list[Region]] = {}
    widening = Budget(budget.left // 3)
    budget.left -= widening.left

    def gather(pair: tuple[int, int], allowance: Budget) -> None:
        old, new = pair
        shared, earlier = meet(rows[old].box, rows[new].box), pairing.earlier(old) | pairing.earlier(new)
        loosening = loosens(rows[old].instruction, rows[new].instruction)
        if found.truncated and not (loosening and len(found.regions) < 2 * MAX_REGIONS):
            return
        rest = Search(pairing.index, allowance).first(shared, earlier)
        group = groups.setdefault((rows[old].key, rows[new].key), []) if rest is not None else []
        while rest is not None:
            if group:
                listed = below(len(group)) << len(rows)
                index = pairing.index.plus([region.box for region in group])
                if (rest := Search(index, allowance).first(shared, earlier | listed)) is None:
                    return
            if len(found.regions) >= MAX_REGIONS * (1 + loosening):
                found.truncated = True
                return
            others = pairing.earlier(old) & ~pairing.alike[old] | pairing.earlier(new) & ~pairing.alike[new]
            point = pairing.space.point(rest)
            region = Region(Search(pairing.index, allowance).widen(point, shared, others), old, new)
            with widening.part(8) as part:
                _widen(pairing, region, Search(pairing.index, part))
            group.append(region)
            found.regions.append(region)

    found.undecided |= bool(budget.share(pairs, gather)[1])
    found.regions = [region for group in groups.values() for region in _tidy(pairing, group, widening)]
    _mark_idle_conditions(pairing, found.regions, widening)
    budget.left += widening.left
    return found


def _worth_listing(pairing: Pairing, old: int, new: int) -> bool:
    """Whether to list a pair of rows.

    An input that only one side accepts is listed only if it runs an action.

    Otherwise the change to its field, which is listed with the catalog's changes, says enough.
    """
    instructions = [pairing.rows[old].instruction, pairing.rows[new].instruction]
    return all(instructions) or any(not own.action.built_in for own in filter(None, instructions))


def _widen(pairing: Pairing, region: Region, search: Search) -> None:
    """Grow a region beyond the rows that it was found in, wherever other rows do the same."""
    axes = pairing.space.axes
    for place in reversed(range(len(axes))):
        more = axes[place].full ^ region.box[place]
        for row in (region.old, region.new):
            slab = with_mask(region.box, place, more)
            rivals = pairing.reachable(slab, pairing.side(row)) & ~pairing.alike[row] if more else 0
            for other in members(rivals):
                while (won := _won(pairing, other, with_mask(slab, place, more), search)) is not None:
                    more &= ~won[place]
        mask = axes[place].writable(region.box[place] | more, region.box[place])
        region.box = with_mask(region.box, place, mask)


def _won(pairing: Pairing, row: int, box: Box, search: Search) -> Box | None:
    """A part of `box` that the row wins, or None."""
    search.budget.spend(len(box))
    return search.first(meet(box, pairing.rows[row].box), pairing.earlier(row))


def _tidy(pairing: Pairing, group: list[Region], budget: Budget) -> Iterator[Region]:
    """The regions of a group that the others do not cover, each with all the rows that win in it."""
    by_box = {region.box: region for region in group}
    for box in essential(pairing.space, list(by_box), budget):
        region = by_box[box]
        region.winners = 1 << region.old | 1 << region.new
        with budget.part(8) as part:
            search = Search(pairing.index, part)
            for row in (region.old, region.new):
                for other in members(pairing.reachable(box, pairing.side(row)) & pairing.alike[row]):
                    region.winners |= (_won(pairing, other, box, search) is not None) << other
        yield region


def _mark_idle_conditions(pairing: Pairing, regions: list[Region], budget: Budget) -> None:
    """Find the conditions outside which the rows that a change is about win nothing."""
    everything = pairing.space.everything
    running: dict[Hashable, int] = grouped(
        row.instruction and row.instruction.action.name for row in pairing.rows
    )
    # For some rows: on each axis, the atoms that they are known to win with, and those that they never do.
    known: dict[int, tuple[list[int], list[int]]] = {}
    for region in regions:
        if not (rows := _rows_concerned(pairing, region, running)):
            continue
        won, never = known.setdefault(rows, ([0] * len(everything), [0] * len(everything)))
        with budget.part(8) as part:
            search = Search(pairing.index, part)
            for place, mask in enumerate(region.box):
                if not (outside := everything[place] ^ mask) or outside & won[place]:
                    continue
                slab = with_mask(everything, place, outside & ~never[place])
                boxes = (
                    _won(pairing, row, slab, search) for row in members(pairing.index.meeting(slab) & rows)
                )
                if (box := next((box for box in boxes if box is not None), None)) is None:
                    never[place] |= outside
                    region.idle.add(place)
                else:
                    won[place] |= box[place]


def _rows_concerned(pairing: Pairing, region: Region, running: dict[Hashable, int]) -> int:
    """The rows that a region's sentence speaks of: those that ran its action, or else gave its old reply."""
    before, after = (pairing.rows[row].instruction for row in (region.old, region.new))
    if before and not before.action.built_in:
        return running[before.action.name] & pairing.old
    if after and not after.action.built_in:
        # Every condition of an action that never ran before is news.
        return rows if (rows := running[after.action.name]) & pairing.old else 0
    return pairing.alike[region.old] & pairing.old
