"""Rules, or a value table's rows, as boxes. A row's number is its position among the enabled ones."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from ..compile.rules import Instruction, Rule, fallback_instruction
from ..parse.cells import Cell
from ..rulebook import Rulebook
from .behaviour import behaviour
from .bits import alike, below, grouped, members
from .budget import Budget
from .derived import space_through_tables
from .examples import Example, Examples
from .index import Index
from .search import Search
from .space import Box, Space, with_mask

# All of an instruction that an invariant is about: the actions that it runs, and what it requires.
Deed = tuple[frozenset[str], frozenset[str]]


class FirstMatch:
    """Rows of which the first that matches wins, unless an earlier one that does something else is in doubt.

    A row is in doubt where a value table that it tests has no value. If that can happen, `searched` has each
    row a second time, with the inputs on which it is in doubt.
    """

    def __init__(self, space: Space, conditions: Iterable[Mapping[str, Cell]]) -> None:
        self.space = space
        self.boxes = [space.box(cells) for cells in conditions]
        self.index = self.searched = Index(space, self.boxes)
        if space.may_lack:
            self.searched = Index(space, [*self.boxes, *map(space.or_lacking, self.boxes)])

    @cached_property
    def alike(self) -> list[int]:
        raise NotImplementedError

    def search(self, budget: Budget) -> Search:
        return Search(self.searched, budget)

    def before(self, number: int, live: int = -1) -> int:
        """The boxes of `searched` in which a row does not win. Rows that are not `live` may be left out."""
        if not self.space.may_lack:
            return live & below(number)
        return below(number) | (below(number) & ~self.alike[number]) << len(self.boxes)

    def rows_of(self, searched: int) -> int:
        return (searched | searched >> len(self.boxes)) & self.index.all


class Layout(FirstMatch):
    """One rulebook's rules. It sees through value tables if it is given a `budget` for that."""

    def __init__(self, rulebook: Rulebook, budget: Budget | None = None) -> None:
        self.rulebook = rulebook
        self.catalog = rulebook.catalog
        self.rules = rulebook.enabled_rules
        conditions = [entry.cells for entries in (self.rules, rulebook.invariants) for entry in entries]
        if budget is None:
            space = Space([self.catalog], conditions)
        else:
            space = space_through_tables([self.catalog], conditions, budget, names_read(rulebook))
        super().__init__(space, conditions[: len(self.rules)])
        self.examples = Examples(space)

    @cached_property
    def alike(self) -> list[int]:
        """For each rule, the bitset of the rules that do the same."""
        return alike([behaviour(rule.instruction) for rule in self.rules])

    @cached_property
    def by_instruction(self) -> dict[Deed, int]:
        return grouped(_deed(rule.instruction) for rule in self.rules)

    @cached_property
    def by_fallback(self) -> dict[Deed, int]:
        return grouped(_deed(rule.otherwise) for rule in self.rules)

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
        """The rule's box, without the inputs on which its action would wait for a value."""
        box, instruction = self.boxes[number], self.rules[number].instruction
        for name in instruction.needs:
            if (place := self.space.places.get(name)) is not None:
                axis = self.space.axes[place]
                allowed = axis.valued if name in instruction.action.not_null else ~axis.lacking
                box = with_mask(box, place, box[place] & allowed)
        return box

    def ids(self, rules: int) -> list[str]:
        return [self.rules[number].id for number in members(rules)]

    def example(self, box: Box, winner: int | None, *others: int) -> Example | None:
        """An input from a box in which the rule `winner` always wins or, with None, no rule matches."""
        first = fallback_instruction(self.catalog) if winner is None else self.rules[winner].instruction
        return self.examples.firing(self.rulebook, box, first, [self.rules[n].instruction for n in others])


def _deed(instruction: Instruction | None) -> Deed:
    if instruction is None:
        return frozenset(), frozenset()
    return frozenset(part.name for part in instruction.action.parts), frozenset(instruction.requires)


def names_read(rulebook: Rulebook) -> Iterator[str]:
    """The names that the rules and the fallback read directly."""
    yield from fallback_instruction(rulebook.catalog).needs
    yield from (name for rule in rulebook.enabled_rules for name in rule.reads)
