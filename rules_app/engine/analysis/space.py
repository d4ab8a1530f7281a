"""All complete inputs, as the product of the columns' atoms."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import and_
from typing import Any

from ..compile.catalog import Catalog
from ..parse.cells import Cell
from ..parse.document import FieldSpec
from .axes import Axis, make_axis
from .bits import as_key
from .budget import Budget
from .phrases import Condition, case_of

# A mask for each axis. A rule's cells are a box, and so is a single input.
Box = tuple[int, ...]


class Space:
    """All inputs, with an axis for each field that `conditions` test, cut at each of their cells.

    Here the axes are independent, so every point is a possible input. In a `DerivedSpace`, the fields named
    in `derived` follow from the others.
    """

    derived: Collection[str] = ()
    opaque: Sequence[str] = ()

    def __init__(self, catalogs: Sequence[Catalog], conditions: Iterable[Mapping[str, Cell]]) -> None:
        self.catalogs = catalogs
        cells = cells_by_field(conditions)
        self.names = list(dict.fromkeys(name for catalog in catalogs for name in catalog.fields))
        self._lay_out(
            [make_axis(name, self.specs(name), cells[name]) for name in self.names if name in cells]
        )

    @staticmethod
    def over(axes: Sequence[Axis]) -> "Space":
        space = Space((), ())
        space._lay_out(axes)
        return space

    def _lay_out(self, axes: Sequence[Axis]) -> None:
        self.axes = axes
        self.places = {axis.name: place for place, axis in enumerate(axes)}
        self.everything: Box = tuple(axis.full for axis in axes)
        self._conditions: dict[tuple[int, int | bytes], Condition] = {}
        self.may_lack = any(axis.lacking for axis in axes)

    def specs(self, name: str) -> list[FieldSpec]:
        return [catalog.fields[name] for catalog in self.catalogs if name in catalog.fields]

    def places_in(self, side: int) -> Mapping[str, int]:
        """The place of each column's axis, for the catalog with this number."""
        return self.places

    def box(self, cells: Mapping[str, Cell], side: int = -1) -> Box:
        masks, places = list(self.everything), self.places_in(side)
        for name, cell in cells.items():
            place = places[name]
            masks[place] = self.axes[place].mask(cell)
        return tuple(masks)

    def or_lacking(self, box: Box) -> Box:
        """Where some cells match or are in doubt, because a value table that they test has no value."""
        return tuple(mask | axis.lacking for axis, mask in zip(self.axes, box, strict=True))

    def restricted(self, box: Box) -> list[str]:
        return [axis.name for axis, mask in zip(self.axes, box, strict=True) if mask != axis.full]

    def cells(self, box: Box) -> dict[str, Cell]:
        pairs = zip(self.axes, box, strict=True)
        return {axis.name: axis.cell(mask) for axis, mask in pairs if mask != axis.full}

    def case(self, box: Box) -> list[Condition]:
        """A box in words. Many findings share a condition, so each is worded once."""
        case = []
        for place, (axis, mask) in enumerate(zip(self.axes, box, strict=True)):
            if mask != axis.full:
                if (key := (place, as_key(mask))) not in self._conditions:
                    (self._conditions[key],) = case_of({axis.name: axis.cell(mask)}, *self.catalogs)
                case.append(self._conditions[key])
        return case

    def when(self, box: Box) -> dict[str, Any]:
        return {name: cell.to_data() for name, cell in self.cells(box).items()}

    def possible(self, box: Box, budget: Budget) -> Iterator[Box]:
        """Disjoint parts of a box that hold all its possible inputs. In each, the inputs may vary freely."""
        yield box

    def some_possible(self, box: Box) -> Box | None:
        """One such part, in which every table has a value if that can be."""
        return box if all(box) else None

    def point(self, box: Box) -> Box:
        """One input from a part that `possible` gave."""
        return tuple(1 << axis.pick(mask) for axis, mask in zip(self.axes, box, strict=True))

    def expressible(self, box: Box, point: Box) -> Box:
        """A part of the box around `point`. A condition that no cell can state is put on its columns."""
        return box

    def values(self, box: Box) -> dict[str, Any]:
        pairs = zip(self.axes, box, strict=True)
        return {
            axis.name: axis.value(axis.pick(mask)) for axis, mask in pairs if axis.name not in self.derived
        }


def cells_by_field(conditions: Iterable[Mapping[str, Cell]]) -> dict[str, list[Cell]]:
    cells: dict[str, list[Cell]] = defaultdict(list)
    for condition in conditions:
        for name, cell in condition.items():
            cells[name].append(cell)
    return cells


def meet(first: Box, second: Box) -> Box:
    """The intersection of two boxes. It is empty if any of its masks is 0."""
    return tuple(map(and_, first, second))


def with_mask(box: Box, place: int, mask: int) -> Box:
    return (*box[:place], mask, *box[place + 1 :])
