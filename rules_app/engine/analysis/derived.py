"""A space in which each value table's field has the value that its columns give it.

A table's columns are cut into parts, in each of which it gives one value. An input is possible if, for each
table, it lies in a part whose value its field has.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from ..compile.catalog import Catalog
from ..compile.value_tables import Rows, ValueRow, ValueTable
from ..parse.cells import Cell
from ..parse.document import ValueRowSpec
from ..parse.values import comparable
from ..problems import InvalidValue
from .axes import NO_VALUE, Axis, ValueAxis, make_axis
from .bits import lowest, members
from .budget import Budget, OutOfSteps
from .index import Index
from .space import Box, Space, cells_by_field, meet, with_mask

_STEPS_PER_PART = 60
_STEPS_FOR_AN_EXAMPLE = 100_000


@dataclass(frozen=True, eq=False)
class _Derivation:
    """One table's parts. Each is a box over its `columns` and then its own `axis`."""

    columns: tuple[Axis, ...]
    axis: ValueAxis
    parts: list[Box]

    @cached_property
    def index(self) -> Index:
        return Index(Space.over([*self.columns, self.axis]), self.parts)


class _TooManyParts(Exception):
    """Raised with the name of a table that the budget cannot cut into parts."""


class DerivedSpace(Space):
    """The inputs of one or two catalogs, seen through the tables that `conditions` test or `also` names.

    A table that differs between two catalogs has an axis for each. One that takes too many steps is `opaque`:
    like a field that is a table in only one catalog, it is taken as independent of its columns.
    """

    def __init__(
        self,
        catalogs: Sequence[Catalog],
        conditions: Iterable[Mapping[str, Cell]],
        budget: Budget,
        also: Collection[str] = (),
    ) -> None:
        super().__init__(catalogs, ())
        self.opaque: list[str] = []
        conditions = list(conditions)
        while True:
            try:
                sides, derivations = self._derive(conditions, also, budget)
                break
            except _TooManyParts as error:
                self.opaque += error.args
        self._lay_out(list(dict.fromkeys(side[n] for n in self.names for side in sides if n in side)))
        place_of = {axis: place for place, axis in enumerate(self.axes)}
        self._sides = [{name: place_of[axis] for name, axis in side.items()} for side in sides]
        # In dependency order: each table's place, with its derivation and the places of a part's masks.
        self._tables = {
            place_of[one.axis]: (one, [place_of[axis] for axis in (*one.columns, one.axis)])
            for one in derivations
        }
        self.derived = {self.axes[place].name for place in self._tables}

    def places_in(self, side: int) -> Mapping[str, int]:
        return self._sides[side]

    def possible(self, box: Box, budget: Budget) -> Iterator[Box]:
        return self._possible(box, list(self._tables), budget)

    def some_possible(self, box: Box) -> Box | None:
        valued = tuple(mask & ~axis.lacking for axis, mask in zip(self.axes, box, strict=True))
        for wanted in filter(all, dict.fromkeys([valued, box])):
            with suppress(OutOfSteps):
                if (found := next(self.possible(wanted, Budget(_STEPS_FOR_AN_EXAMPLE)), None)) is not None:
                    return found
        return None

    def point(self, box: Box) -> Box:
        point = super().point(box)
        for place in self._tables:
            point = with_mask(point, place, self._part_at(place, point)[-1])
        return point

    def expressible(self, box: Box, point: Box) -> Box:
        masks = list(box)
        for place in reversed(self._tables):
            axis, (_, places) = self.axes[place], self._tables[place]
            is_one_field = all(side.get(axis.name, place) == place for side in self._sides)
            has_a_cell = is_one_field and axis.specs[0].is_scalar and not masks[place] & axis.lacking
            if masks[place] != axis.full and not has_a_cell:
                for column, mask in zip(places[:-1], self._part_at(place, point), strict=False):
                    masks[column] = self.axes[column].writable(masks[column] & mask, point[column])
                masks[place] = axis.full
        return tuple(masks)

    def _part_at(self, place: int, point: Box) -> Box:
        table, places = self._tables[place]
        columns = [point[column] for column in places[:-1]]
        return table.parts[lowest(table.index.meeting((*columns, table.axis.full)))]

    def _possible(self, box: Box, tables: list[int], budget: Budget) -> Iterator[Box]:
        """Try each part of the table that has the fewest left. A table that may have any value needs none."""
        options = {}
        for place in tables:
            if box[place] != self.everything[place]:
                table, places = self._tables[place]
                options[place] = table.index.meeting(tuple(box[at] for at in places))
                budget.spend(8 + len(places) + len(table.parts) // 200)
        if not options:
            yield box
            return
        chosen = min(options, key=lambda place: options[place].bit_count())
        (table, places), others = self._tables[chosen], [place for place in tables if place != chosen]
        for number in members(options[chosen]):
            budget.spend(8 + len(places))
            masks = list(box)
            for place, mask in zip(places, table.parts[number], strict=True):
                masks[place] &= mask
            yield from self._possible(tuple(masks), others, budget)

    def _derive(
        self, conditions: list[Mapping[str, Cell]], also: Collection[str], budget: Budget
    ) -> tuple[list[dict[str, Axis]], list[_Derivation]]:
        """Each catalog's axes by name, and the derivations of the tables among them."""
        tables, rows = set[str](), list(conditions)
        named = (*also, *(name for cells in conditions for name in cells))
        declared = {name for catalog in self.catalogs for name in catalog.tables}
        waiting = [name for name in named if name in declared]
        while waiting:
            if (name := waiting.pop()) not in tables and (versions := self._versions(name)):
                tables.add(name)
                rows += (row.cells for table in versions for row in table.enabled)
                waiting += (column for table in versions for column in table.columns)
        tested = cells_by_field(rows).items()
        inputs = {
            name: make_axis(name, self.specs(name), cells) for name, cells in tested if name not in tables
        }
        sides, derivations = [], dict[Hashable, _Derivation]()
        for catalog in self.catalogs:
            sides.append(axes := dict(inputs))
            for name in (name for name in catalog.order if name in tables and name in catalog.tables):
                table = catalog.tables[name]
                columns = tuple(axes[column] for column in table.columns)
                if (key := (name, content_of(table), columns)) not in derivations:
                    with budget.part(2) as allowance:
                        derivations[key] = _derivation(catalog, name, columns, allowance)
                if key not in derivations:
                    raise _TooManyParts(name)
                axes[name] = derivations[key].axis
        return sides, list(derivations.values())

    def _versions(self, name: str) -> list[ValueTable]:
        """The tables that give a field, or none unless it can be derived in each catalog that has it."""
        tables = [catalog.tables[name] for catalog in self.catalogs if name in catalog.tables]
        return tables if tables and len(tables) == len(self.specs(name)) and name not in self.opaque else []


def space_through_tables(
    catalogs: Sequence[Catalog],
    conditions: Iterable[Mapping[str, Cell]],
    budget: Budget,
    also: Iterable[str] = (),
) -> Space:
    if any(catalog.tables for catalog in catalogs):
        return DerivedSpace(catalogs, conditions, budget, list(also))
    return Space(catalogs, conditions)


def content_of(table: ValueTable) -> Hashable:
    """A key that is equal for tables that differ only in their wording, ids and disabled rows."""
    rows = tuple((frozenset(row.cells.items()), comparable(row.value)) for row in table.enabled)
    return table.combine, table.spec.type, table.spec.optional, rows


def changed_tables(old: Catalog, new: Catalog) -> list[str]:
    """The tables of both versions that were edited or have such a table as a column, in dependency order."""
    changed: list[str] = []
    for name in (name for name in new.order if name in new.tables and name in old.tables):
        table = new.tables[name]
        if content_of(table) != content_of(old.tables[name]) or not set(changed).isdisjoint(table.columns):
            changed.append(name)
    return changed


def ranked_rows(table: ValueTable) -> list[ValueRow[ValueRowSpec]] | None:
    """The rows in an order in which the first match gives the value. None if every match counts."""
    if table.combine in ("least", "greatest"):
        return sorted(table.enabled, key=lambda row: row.value, reverse=table.combine == "greatest")
    return table.enabled if table.combine == "first" else None


def _derivation(catalog: Catalog, name: str, columns: tuple[Axis, ...], budget: Budget) -> _Derivation:
    table, space = catalog.tables[name], Space.over(columns)
    valued = []
    for box, rows in _parts(table, space, budget):
        known = {column: value for column, value in space.values(box).items() if value is not NO_VALUE}
        match, value = Rows(rows, table.combine).match(rows, known), NO_VALUE
        if not match.in_doubt:
            with suppress(InvalidValue):
                given: Any = table.value_for(match.matched)
                value = given if given is None else catalog.checks[name](given)
        valued.append((box, value))
    axis = ValueAxis(name, catalog.fields[name], [value for _, value in valued])
    return _Derivation(columns, axis, [(*box, axis.mask_of(value)) for box, value in valued])


def _parts(
    table: ValueTable, space: Space, budget: Budget
) -> Iterator[tuple[Box, list[ValueRow[ValueRowSpec]]]]:
    """Disjoint boxes that cover the columns, each with the rows that count throughout it.

    Those rows match, or are in doubt because they test another table that has no value there.
    """
    ranked = ranked_rows(table)
    rows = table.enabled if ranked is None else ranked
    sure = [space.box(row.cells) for row in rows]
    index = Index(space, [space.or_lacking(box) for box in sure])
    halves = [filter(None, (axis.full ^ axis.lacking, axis.lacking)) for axis in space.axes]
    for whole in product(*halves):
        waiting = [(whole, 0, index.all)]
        while waiting:
            box, counted, left = waiting.pop()
            budget.spend(_STEPS_PER_PART + len(box) + 2 * counted.bit_count())
            if not (left := left & index.meeting(box)):
                yield box, [rows[number] for number in members(counted)]
                continue
            number = lowest(left)
            left ^= 1 << number
            for place, mask in enumerate(index.boxes[number]):
                if outside := box[place] & ~mask:
                    waiting.append((with_mask(box, place, outside), counted, left))
                    box = with_mask(box, place, box[place] & mask)
            decides = ranked is not None and all(meet(box, sure[number]))
            waiting.append((box, counted | 1 << number, 0 if decides else left))
