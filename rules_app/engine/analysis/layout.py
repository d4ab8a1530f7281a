"""One rulebook's enabled rules as boxes. A rule's number is its position among the enabled rules."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from ..compile.rules import Rule, fallback_instruction
from ..rulebook import Rulebook
from .behaviour import behaviour, not_null
from .bits import alike, members
from .examples import Example, Examples
from .index import Index
from .space import Box, Space, with_mask


class Layout:
    def __init__(self, rulebook: Rulebook) -> None:
        self.rulebook = rulebook
        self.catalog = rulebook.catalog
        self.rules = rulebook.enabled_rules
        conditions = [entry.cells for entries in (self.rules, rulebook.invariants) for entry in entries]
        self.space = Space([self.catalog], conditions)
        self.boxes = [self.space.box(rule.cells) for rule in self.rules]
        self.index = Index(self.space, self.boxes)
        self.examples = Examples(self.space)

    @cached_property
    def alike(self) -> list[int]:
        """For each rule, the bitset of the rules that do the same."""
        return alike([behaviour(rule.instruction) for rule in self.rules])

    @cached_property
    def testing(self) -> dict[str, int]:
        """For each field, the rules that have a cell for it."""
        rules: dict[str, int] = defaultdict(int)
        for number, rule in enumerate(self.rules):
            for name in rule.cells:
                rules[name] |= 1 << number
        return rules

    @cached_property
    def catch_all(self) -> int | None:
        """The number of the first rule with no cells, if there is one."""
        return next((number for number, rule in enumerate(self.rules) if not rule.cells), None)

    @cached_property
    def catch_all_needs(self) -> Example:
        """Values on which the catch-all rule fires, for the fields that it reads and that are not columns."""
        example = self.example(self.space.everything, self.catch_all) or {}
        return {name: value for name, value in example.items() if name not in self.space.places}

    def where(self, test: Callable[[Rule], object]) -> int:
        return sum(1 << number for number, rule in enumerate(self.rules) if test(rule))

    def firing(self, number: int) -> Box:
        """The rule's box, without the nulls for which its action would wait for a value."""
        box = self.boxes[number]
        for name in not_null(self.rules[number].instruction):
            if (place := self.space.places.get(name)) is not None:
                box = with_mask(box, place, box[place] & self.space.axes[place].valued)
        return box

    def ids(self, rules: int) -> list[str]:
        return [self.rules[number].id for number in members(rules)]

    def example(self, box: Box, winner: int | None, *others: int) -> Example | None:
        """An input from a box in which the rule `winner` always wins or, with None, no rule matches."""
        first = fallback_instruction(self.catalog) if winner is None else self.rules[winner].instruction
        return self.examples.firing(self.rulebook, box, first, [self.rules[n].instruction for n in others])
