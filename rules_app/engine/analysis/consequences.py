"""Whether a value table's new value can loosen the rules through the expressions and actions that read it.

Comparing the rules shows what it does to the cells that test it. Here its move is followed through everything
else, and counts as a loosening unless each use is shown to be no looser.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import pairwise

from ..compile.catalog import Catalog
from ..compile.rules import Instruction, fallback_instruction
from ..rulebook import Rulebook
from .axes import Axis
from .behaviour import loosens
from .bits import below, members
from .budget import Budget
from .dependence import Dependence
from .derived import ranked_rows
from .directions import Move, move_between, move_of
from .index import Index
from .layout import FirstMatch
from .lints import may_send
from .phrases import action_title, field_title, listing
from .search import Search
from .space import Space, meet, with_mask
from .table_findings import TableLayout

_MAY = "so this may loosen the rules"


class Consequences:
    """The consequences of moved values in one rulebook."""

    def __init__(self, rulebook: Rulebook, effects: Dependence, budget: Budget) -> None:
        self._rulebook, self._catalog = rulebook, rulebook.catalog
        self._effects, self._budget = effects, budget
        self._known: dict[tuple[str, Move, bool], str] = {}

    def risk(self, name: str, move: Move, *, compared: bool) -> str:
        """A sentence on how a table's move may loosen, or "" if it cannot.

        If it is `compared`, the cells that test it, in rules and other tables, are left to that comparison.
        """
        if (key := (name, move, compared)) not in self._known:
            self._known[key] = f"The analysis ran out of budget, {_MAY}."
            with self._budget.part(2) as allowance:
                moves = self._moves(name, move, compared, allowance)
                tested = {other: way for other, way in moves.items() if other != name or not compared}
                risks = self._in_actions(moves), self._in_cells(tested, allowance)
                self._known[key] = next((risk for kind in risks for risk in kind), "")
        return self._known[key]

    def _moves(self, start: str, move: Move, compared: bool, budget: Budget) -> dict[str, Move]:
        """The names that can move with `start`."""
        catalog, moves = self._catalog, {start: move}
        for name in catalog.order:
            read = {used: moves[used] for used in catalog.reads[name] if used in moves}
            if compared and name in catalog.tables:
                read.pop(start, None)
            if not read:
                continue
            if name in catalog.expressions:
                way = move_of(catalog.expressions[name].tree, read)
            else:
                way = self._move_of_table(name, read, budget) if name in catalog.tables else Move.ANY
            if way:
                moves[name] = way
        return moves

    def _move_of_table(self, name: str, columns: Mapping[str, Move], budget: Budget) -> Move:
        catalog = self._catalog
        space = Space([catalog], [row.cells for row in catalog.tables[name].enabled])
        layout, move = TableLayout(catalog, name, space), Move.NONE
        if not layout.takes_one or Move.ANY in columns.values():
            return Move.ANY
        values = [*(row.value for row in layout.rows), None]
        for column in columns.keys() & space.places.keys():
            for before, after in _handovers(layout, column, columns[column], budget):
                move |= move_between(catalog.fields[name], values[before], values[after])
        return move

    def _in_actions(self, moves: Mapping[str, Move]) -> Iterator[str]:
        catalog, relevant = self._catalog, self._effects.actions
        actions = {action.name: action for rule in self._rulebook.enabled_rules for action in rule.actions}
        for action in actions.values():
            for way in (move_of(check.expression.tree, moves) for check in action.prechecks):
                if way == Move.UP:
                    yield f"A precheck of {action_title(action)} can now pass where it failed."
                elif way == Move.ANY and action.name in relevant:
                    yield f"A precheck of {action_title(action)} depends on it, {_MAY}."
        for action in (action for action in actions.values() if action.name in relevant):
            worded = (name for wording in catalog.wordings(action.spec.params) for name in wording.reads)
            if used := [name for name in dict.fromkeys((*action.needs, *worded)) if name in moves]:
                labels = listing(field_title(catalog, name) for name in used)
                yield f"{action_title(action)} can run with another value of {labels}, {_MAY}."
        if self._effects.on_history and not moves.keys().isdisjoint(catalog.recalled):
            yield f"Later decisions read it from the record of past actions, {_MAY}."
        if may_send(self._rulebook) and not moves.keys().isdisjoint(self._rulebook.scoring.columns):
            yield f"A scan's scores depend on it, {_MAY}."

    def _in_cells(self, moves: Mapping[str, Move], budget: Budget) -> Iterator[str]:
        rules, catalog = self._rulebook.enabled_rules, self._catalog
        instructions = [*(rule.instruction for rule in rules), fallback_instruction(catalog)]

        def is_looser(before: int, after: int) -> bool:
            return self._is_looser(instructions[before], instructions[after])

        for name in (name for name in moves if name in self._rules.space.places):
            label = field_title(catalog, name)
            if moves[name] == Move.ANY and name in self._effects.names:
                yield f"It can change {label}, which decides whether an action runs, {_MAY}."
            for _, after in _handovers(self._rules, name, moves[name], budget, is_looser):
                action = action_title(instructions[after].action)
                yield f"It changes {label}, so {action} can run in more cases, or with fewer safeguards."

    def _is_looser(self, before: Instruction, after: Instruction) -> bool:
        return loosens(before, after) or (before.stage != after.stage and self._effects.on_stage)

    @cached_property
    def _rules(self) -> FirstMatch:
        conditions = [rule.cells for rule in self._rulebook.enabled_rules]
        return FirstMatch(Space([self._catalog], conditions), conditions)


def _handovers(
    layout: FirstMatch,
    name: str,
    move: Move,
    budget: Budget,
    matters: Callable[[int, int], bool] = lambda before, after: True,
) -> Iterator[tuple[int, int]]:
    """The pairs of rows of which the second takes an input from the first when one field moves by a step.

    The number after the last row stands for no match.
    """
    space, place = layout.space, layout.space.places[name]
    axis, last = space.axes[place], len(layout.boxes)
    atoms = _in_order(axis, space.catalogs[0], move)
    steps = [*pairwise(atoms)] * (Move.UP in move) + [*pairwise(reversed(atoms))] * (Move.DOWN in move)
    freed = Index(space, [*(with_mask(box, place, axis.full) for box in layout.boxes), space.everything])
    search = Search(freed, budget)
    for step in steps:
        budget.spend(len(space.axes))
        was, now = (layout.index.meeting(with_mask(space.everything, place, at)) | 1 << last for at in step)
        near = {row: freed.meeting(freed.boxes[row]) for row in members(was ^ now)}
        pairs = [(row, other) for row in members(was & ~now) for other in members(now & near[row])]
        pairs += [(other, row) for row in members(now & ~was) for other in members(was & now & near[row])]
        budget.spend(len(pairs))
        for before, after in pairs:
            shared = meet(freed.boxes[before], freed.boxes[after])
            earlier = was & below(before) | now & below(after)
            if matters(before, after) and search.first(shared, earlier) is not None:
                yield before, after


def _in_order(axis: Axis, catalog: Catalog, move: Move) -> list[int]:
    """The atoms that a field passes on its way up, each as a mask."""
    atoms = [1 << atom for atom in members(axis.valued)]
    if axis.specs[0].type == "boolean":
        # `a && b` is null if b is, and a is true. So a flag can pass through null.
        true, false = atoms
        return [atom for atom in (false, axis.null, true) if atom]
    if move == Move.ANY:
        return atoms + [axis.null] * bool(axis.null)
    if rows := axis.name in catalog.tables and ranked_rows(catalog.tables[axis.name]):
        return [atom for atom in atoms if any(axis.cell(atom).matches(row.value) for row in rows)]
    return atoms
