"""Two tables in one space, and the pairs of their rows that could disagree on some input."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from ..compile.actions import BUILT_IN_ACTIONS
from ..compile.catalog import Catalog
from ..compile.rules import Instruction, Rule, fallback_instruction
from ..rulebook import Rulebook
from .behaviour import behaviour
from .bits import alike, as_key, below, lowest, members
from .budget import Budget
from .derived import changed_tables, space_through_tables
from .index import Index
from .layout import names_read
from .space import Box, meet, with_mask

_WAITING = Instruction(BUILT_IN_ACTIONS["ACT_SEND_MESSAGE"], {})


@dataclass(frozen=True)
class Row:
    """One row of a table in a diff: a rule or, with no `rule`, the rulebook's fallback.

    A row with no `instruction` either stands for the inputs that this version rejects. `key` is equal for
    rows that do the same. A row that `waits` stands for the inputs on which its rule cannot decide, because a
    value table has no value.
    """

    catalog: Catalog
    box: Box
    rule: Rule | None
    instruction: Instruction | None
    key: Hashable
    waits: bool = False

    @property
    def content(self) -> Hashable:
        return self.key, *map(as_key, self.box)


class Pairing:
    """Both tables' rows in one list, the old ones first. `old` and `new` are each side's rows as a bitset."""

    def __init__(self, old: Rulebook, new: Rulebook, budget: Budget) -> None:
        self.rulebooks = (old, new)
        conditions = [rule.cells for rulebook in self.rulebooks for rule in rulebook.enabled_rules]
        catalogs = [old.catalog, new.catalog]
        also = chain(changed_tables(*catalogs), names_read(old), names_read(new))
        self.space = space_through_tables(catalogs, conditions, budget, also)
        old_rows = self._rows(0)
        self.rows = old_rows + self._rows(1)
        self.index = Index(self.space, [row.box for row in self.rows])
        self.old = below(len(old_rows))
        self.new = self.index.all ^ self.old
        self.alike = alike([row.key for row in self.rows])

    def side(self, number: int) -> int:
        return self.old if self.old >> number & 1 else self.new

    def earlier(self, number: int) -> int:
        return self.side(number) & below(number)

    def reachable(self, box: Box, side: int) -> int:
        """The rows of a side that meet the box, down to the first that contains it."""
        return self.index.meeting(box) & side & below(lowest(self.index.containing(box) & side) + 1)

    def suspects(self) -> Iterator[tuple[int, int]]:
        """The pairs of an old and a new row that may both win some input and do different things.

        Two different rows that both kept their content and their order can never be such a pair.
        """
        edited = self.index.all & ~self._unmoved()
        for number in members(edited):
            box = self.rows[number].box
            if not all(box) or self.index.containing(box) & self.earlier(number):
                continue
            if self.old >> number & 1:
                others = self.reachable(box, self.new) & ~self.alike[number]
                yield from ((number, other) for other in members(others))
            else:
                others = self.reachable(box, self.old) & ~self.alike[number] & ~edited
                yield from ((other, number) for other in members(others))

    def _unmoved(self) -> int:
        """The longest sequence of rows that both sides have in the same order, as a bitset."""
        places: dict[Hashable, int] = {}
        for number in members(self.new):
            places.setdefault(self.rows[number].content, number)
        ends: list[int] = []
        chains = [0]
        for number in members(self.old):
            if (twin := places.pop(self.rows[number].content, None)) is not None:
                length = bisect_left(ends, twin)
                ends[length : length + 1] = [twin]
                chains[length + 1 : length + 2] = [chains[length] | 1 << number | 1 << twin]
        return chains[-1]

    def _rows(self, side: int) -> list[Row]:
        space, rulebook = self.space, self.rulebooks[side]
        catalog, fields = rulebook.catalog, rulebook.catalog.fields
        rejected = [
            Row(catalog, with_mask(space.everything, place, refused), None, None, None)
            for place, axis in enumerate(space.axes)
            if axis.name in fields and (refused := axis.refused_by(fields[axis.name]))
        ]
        rows = [
            Row(catalog, space.box(rule.cells, side), rule, rule.instruction, behaviour(rule.instruction))
            for rule in rulebook.enabled_rules
        ]
        # The fallback is a message like any rule's, unless the model may turn it into a question.
        fallback = fallback_instruction(rulebook.catalog)
        clarifies = any(version.catalog.settings.fallback.clarify for version in self.rulebooks)
        key = ("clarify", behaviour(fallback)) if clarifies else behaviour(fallback)
        rows.append(Row(catalog, space.everything, None, fallback, key))
        return [*rejected, *(self._with_waiting(rows, side) if space.may_lack else rows)]

    def _with_waiting(self, rows: list[Row], side: int) -> Iterator[Row]:
        """The rows, with more for the inputs on which a value table has no value.

        A rule that is in doubt there waits, unless a later rule matches, and that one and all those in doubt
        before it do the same.
        """
        space, places = self.space, self.space.places_in(side)
        possible = Index(space, [space.or_lacking(row.box) for row in rows])
        same = alike([row.key for row in rows])

        def waiting(row: Row, box: Box) -> Row:
            return Row(row.catalog, box, row.rule, _WAITING, "waits", waits=True)

        def firing(row: Row, box: Box) -> Iterator[Row]:
            for name in row.instruction.needs if row.instruction else ():
                if name in places and (lacking := box[places[name]] & space.axes[places[name]].lacking):
                    yield waiting(row, with_mask(box, places[name], lacking))
            yield replace(row, box=box)

        for number, row in enumerate(rows):
            yield from firing(row, row.box)
            if (doubt := possible.boxes[number]) != row.box:
                later = possible.meeting(doubt) & ~below(number + 1)
                for other in members(later & below((later & same[number]).bit_length())):
                    if same[number] >> other & 1:
                        yield from firing(rows[other], meet(doubt, rows[other].box))
                    else:
                        yield waiting(row, meet(doubt, possible.boxes[other]))
                yield waiting(row, doubt)
