"""Two tables in one space, and the pairs of their rows that could disagree on some input."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from ..compile.catalog import Catalog
from ..compile.rules import Instruction, Rule, fallback_instruction
from ..rulebook import Rulebook
from .behaviour import behaviour
from .bits import alike, as_key, below, lowest, members
from .index import Index
from .space import Box, Space, with_mask


@dataclass(frozen=True)
class Row:
    """One row of a table in a diff: a rule or, with no `rule`, the rulebook's fallback.

    A row with no `instruction` either stands for the inputs that this version rejects. `key` is equal for
    rows that do the same.
    """

    catalog: Catalog
    box: Box
    rule: Rule | None
    instruction: Instruction | None
    key: Hashable

    @property
    def content(self) -> Hashable:
        return self.key, *map(as_key, self.box)


class Pairing:
    """Both tables' rows in one list, the old ones first. `old` and `new` are each side's rows as a bitset."""

    def __init__(self, old: Rulebook, new: Rulebook) -> None:
        self.rulebooks = (old, new)
        conditions = [rule.cells for rulebook in self.rulebooks for rule in rulebook.enabled_rules]
        self.space = Space([old.catalog, new.catalog], conditions)
        old_rows = self._rows(old)
        self.rows = old_rows + self._rows(new)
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

    def _rows(self, rulebook: Rulebook) -> list[Row]:
        space, catalog, fields = self.space, rulebook.catalog, rulebook.catalog.fields
        rows = [
            Row(catalog, with_mask(space.everything, place, refused), None, None, None)
            for place, axis in enumerate(space.axes)
            if axis.name in fields and (refused := axis.refused_by(fields[axis.name]))
        ]
        rows += [
            Row(catalog, space.box(rule.cells), rule, rule.instruction, behaviour(rule.instruction))
            for rule in rulebook.enabled_rules
        ]
        # The fallback is a message like any rule's, unless the model may turn it into a question.
        fallback = fallback_instruction(rulebook.catalog)
        clarifies = any(version.catalog.settings.fallback.clarify for version in self.rulebooks)
        key = ("clarify", behaviour(fallback)) if clarifies else behaviour(fallback)
        return [*rows, Row(catalog, space.everything, None, fallback, key)]
