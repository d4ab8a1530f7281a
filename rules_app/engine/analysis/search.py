"""The search that all of analysis rests on: which inputs of a box do none of the given rules match?

The box is split until each piece is inside one rule or outside all of them. As in a SAT solver, a rule that
covers a piece in all but one column is cut from that column without branching. Each piece is tested against
all the rules at once, as bitsets.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import and_

from .bits import below, lowest
from .budget import Budget
from .index import Index, Row
from .space import Box, Space, with_mask

_STEPS_PER_PIECE = 16


class Search:
    """A search within a budget. If it finds nothing, the rules in `used` cover the box."""

    def __init__(self, index: Index, budget: Budget) -> None:
        self.index = index
        self.budget = budget
        self.used = 0
        self._charged = index.work

    def first(self, box: Box, rules: int) -> Box | None:
        return next(self.uncovered(box, rules), None)

    def uncovered(self, box: Box, rules: int) -> Iterator[Box]:
        """Disjoint boxes that together hold the possible inputs of `box` that `rules` do not match."""
        space, pieces = self.index.space, self._pieces(box, rules)
        if not space.derived:
            return pieces
        if not all(box) or next(space.possible(box, self.budget), None) is None:
            return iter(())
        return (part for piece in pieces for part in space.possible(piece, self.budget))

    def _pieces(self, box: Box, rules: int) -> Iterator[Box]:
        waiting = [(box, rules)] if all(box) else []
        while waiting:
            box, rules = waiting.pop()
            rows = self._look(box)
            for meets, _ in rows:
                rules &= meets
            if not rules:
                yield box
                continue
            once = twice = thrice = 0
            for _, misses in rows:
                if misses := misses & rules:
                    thrice |= twice & misses
                    twice |= once & misses
                    once |= misses
            if once != rules:
                self.used |= 1 << lowest(rules ^ once)
            elif once == twice:
                waiting += [(half, rules) for half in self._halves(box, rows, twice ^ thrice or rules)]
            elif smaller := self._trimmed(box, rows, once ^ twice):
                if twice:
                    waiting.append((smaller, twice))
                else:
                    yield smaller

    def widen(self, point: Box, within: Box, rules: int) -> Box:
        """A maximal box around `point` that `rules` do not meet, and that one row of cells can express."""
        masks, axes = list(point), self.index.space.axes
        widest = self._look(within)
        # First widen the columns that can be dropped altogether, which keeps descriptions short.
        for only_whole in (True, False):
            meeting = [meets for meets, _ in self._look(tuple(masks))]
            to_the_left, to_the_right = list(accumulate(meeting, and_, initial=rules)), rules
            for place in reversed(range(len(masks))):
                near = to_the_left[place] & to_the_right & widest[place][0]
                if not (near and only_whole):
                    free = self._without(place, within[place], near)
                    masks[place] = axes[place].writable(free, point[place])
                to_the_right &= self.index.columns[place][masks[place]][0]
        return self.index.space.expressible(tuple(masks), point)

    def _look(self, box: Box) -> list[Row]:
        index = self.index
        rows = index.rows(box)
        work, self._charged = index.work - self._charged, index.work
        self.budget.spend(_STEPS_PER_PIECE + len(box) + work)
        return rows

    def _halves(self, box: Box, rows: list[Row], rules: int) -> tuple[Box, Box]:
        """Split the column that most of `rules` depend on: inside one rule's cell, then outside it."""
        place, most, every = 0, 0, rules.bit_count()
        for at, (_, misses) in enumerate(rows):
            if (count := (misses & rules).bit_count()) > most:
                place, most = at, count
                if count == every:
                    break
        inside = box[place] & self.index.boxes[lowest(rows[place][1] & rules)][place]
        return with_mask(box, place, inside), with_mask(box, place, box[place] ^ inside)

    def _trimmed(self, box: Box, rows: list[Row], rules: int) -> Box | None:
        """The box without `rules`, each of which covers it in all but one column. None if nothing is left."""
        masks = list(box)
        for place, (_, misses) in enumerate(rows):
            if here := misses & rules:
                masks[place] = self._without(place, masks[place], here)
                if not masks[place]:
                    return None
        return tuple(masks)

    def _without(self, place: int, mask: int, rules: int) -> int:
        boxes, taken = self.index.boxes, 0
        while rules and mask:
            rule = rules.bit_length() - 1
            rules ^= 1 << rule
            if shared := mask & boxes[rule][place]:
                mask ^= shared
                self.used |= 1 << rule
            taken += 1
            if taken >= 8 and taken & (taken - 1) == 0:
                rules &= self.index.columns[place][mask][0]
        self.budget.spend(taken * (2 + self.index.space.everything[place].bit_length() // 2000))
        return mask


def essential(space: Space, boxes: Sequence[Box], budget: Budget) -> list[Box]:
    """`boxes` without any that the others cover, sorted with the fewest conditions first."""
    boxes = sorted(boxes, key=lambda box: sum(a != b for a, b in zip(box, space.everything, strict=True)))
    kept = below(len(boxes))
    if len(boxes) > 1:
        with budget.part(2) as allowance:
            search = Search(Index(space, boxes), allowance)
            for number in reversed(range(len(boxes))):
                if search.first(boxes[number], kept ^ 1 << number) is None:
                    kept ^= 1 << number
    return [box for number, box in enumerate(boxes) if kept >> number & 1]
