"""An index of boxes, to find those that meet or contain a given box. Box number n is bit n of a bitset."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, cached_property, partial, reduce
from itertools import accumulate
from operator import getitem, or_, xor

from .bits import as_key, below, grouped, lowest, members, runs
from .space import Box, Space, meet

_FAN = 16
_MAX_REMEMBERED = 8192

# For one mask of one axis: the boxes that accept some of it, and those that do not accept all of it.
Row = tuple[int, int]


class _Rows(dict[int | bytes, Row]):
    def __init__(self, compute: Callable[[int], Row]) -> None:
        self._compute = compute

    def __missing__(self, mask: int) -> Row:
        if (row := self.get(key := as_key(mask))) is None:
            if len(self) >= _MAX_REMEMBERED:
                self.clear()
            row = self[key] = self._compute(mask)
        return row


class Index:
    """An index of `boxes`. `work` counts its steps, for a search to charge to its budget."""

    def __init__(self, space: Space, boxes: Sequence[Box], rows: Sequence[_Rows] | None = None) -> None:
        self.space = space
        self.boxes = boxes
        self.all = below(len(boxes))
        self.work = 0
        self._accepting: list[list[int]] = []
        self.columns = [self._column(place) for place in range(len(space.axes))] if rows is None else rows

    def rows(self, box: Box) -> list[Row]:
        return list(map(getitem, self.columns, box))

    def meeting(self, box: Box) -> int:
        found = self.all
        for meets, _ in self.rows(box):
            found &= meets
        return found

    def containing(self, box: Box) -> int:
        missing = 0
        for _, misses in self.rows(box):
            missing |= misses
        return self.all ^ missing

    @cached_property
    def boxes_by_mask(self) -> list[dict[Hashable, int]]:
        """For each axis, the boxes grouped by their mask on it."""
        return [grouped(as_key(box[place]) for box in self.boxes) for place in range(len(self.space.axes))]

    def escapes(self, box: Box, rules: int) -> bool:
        """Whether a greedily chosen corner is outside all `rules`. Most live rules pass this test."""
        for accepting, mask in zip(self._accepting, box, strict=True):
            low = rules & accepting[(mask & -mask).bit_length() - 1]
            rules &= accepting[mask.bit_length() - 1]
            if not (low and rules):
                return all(box)
            if low != rules and low.bit_count() < rules.bit_count():
                rules = low
        return False

    def one_containing(self, box: Box, rules: int) -> int:
        """A quick search for one of `rules` that contains the whole box. Returns it as a bitset, or 0.

        It tries only the first rule that contains two opposite corners of the box.
        """
        for accepting, mask in zip(self._accepting, box, strict=True):
            rules &= accepting[(mask & -mask).bit_length() - 1] & accepting[mask.bit_length() - 1]
        return rules & -rules if rules and meet(box, self.boxes[lowest(rules)]) == box else 0

    def plus(self, boxes: Sequence[Box]) -> "Index":
        """A copy of this index with a few more boxes after its own."""
        if not boxes:
            return self
        shift = len(self.boxes)

        @cache
        def by_mask(place: int) -> dict[int, int]:
            return grouped(box[place] for box in boxes)

        def row(place: int, mask: int) -> Row:
            before = self.work
            meets, misses = self.columns[place][mask]
            more_meet = more_miss = 0
            for theirs, numbers in by_mask(place).items():
                if shared := theirs & mask:
                    more_meet |= numbers
                if shared != mask:
                    more_miss |= numbers
            wider.work += len(boxes) + self.work - before
            return meets | more_meet << shift, misses | more_miss << shift

        rows = [_Rows(partial(row, place)) for place in range(len(self.columns))]
        wider = Index(self.space, [*self.boxes, *boxes], rows)
        return wider

    def _column(self, place: int) -> _Rows:
        """Index one axis. `flips[n]` has the boxes that accept exactly one of the atoms n - 1 and n."""
        flips = [0] * (self.space.everything[place].bit_length() + 1)
        for boxes in self.boxes_by_mask[place].values():
            mask = self.boxes[boxes.bit_length() - 1][place]
            for edge in members(mask ^ (mask << 1)):
                flips[edge] |= boxes
        accepting = list(accumulate(flips, xor))
        self._accepting.append(accepting)
        levels = [flips]
        while len(last := levels[-1]) > _FAN:
            levels.append([reduce(or_, last[n : n + _FAN]) for n in range(0, len(last), _FAN)])

        steps = 8 * len(levels) + len(flips) // 500

        def row(mask: int) -> Row:
            some, every, varying = 0, self.all, 0
            for start, stop in runs(mask):
                some |= accepting[start]
                every &= accepting[start]
                if stop > start + 1:
                    varying |= _union(levels, start + 1, stop)
                self.work += steps
            return some | varying, (self.all ^ every) | varying

        return _Rows(row)


def first_match(index: Index, point: Box) -> int:
    return lowest(index.meeting(point))


def _union(levels: list[list[int]], start: int, stop: int) -> int:
    """The union of `levels[0][start:stop]`, taking whole blocks from the levels above."""
    found = 0
    for level in levels:
        first, last = -(-start // _FAN), stop // _FAN
        if first >= last or level is levels[-1]:
            return reduce(or_, level[start:stop], found)
        found = reduce(or_, level[start : first * _FAN] + level[last * _FAN : stop], found)
        start, stop = first, last
    return found
