"""All complete inputs, as the product of the columns' atoms."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import and_
from typing import Any

from ..compile.catalog import Catalog
from ..parse.cells import Cell
from ..parse.document import FieldSpec
from .axes import make_axis

# A mask for each axis. A rule's cells are a box, and so is a single input.
Box = tuple[int, ...]


class Space:
    """All inputs, with an axis for each field that `conditions` test, cut at each of their cells."""

    def __init__(self, catalogs: Sequence[Catalog], conditions: Iterable[Mapping[str, Cell]]) -> None:
        self.catalogs = catalogs
        cells: dict[str, list[Cell]] = defaultdict(list)
        for condition in conditions:
            for name, cell in condition.items():
                cells[name].append(cell)
        self.names = list(dict.fromkeys(name for catalog in catalogs for name in catalog.fields))
        self.axes = [make_axis(name, self.specs(name), cells[name]) for name in self.names if name in cells]
        self.places = {axis.name: place for place, axis in enumerate(self.axes)}
        self.everything: Box = tuple(axis.full for axis in self.axes)

    def specs(self, name: str) -> list[FieldSpec]:
        return [catalog.fields[name] for catalog in self.catalogs if name in catalog.fields]

    def box(self, cells: Mapping[str, Cell]) -> Box:
        masks = list(self.everything)
        for name, cell in cells.items():
            place = self.places[name]
            masks[place] = self.axes[place].mask(cell)
        return tuple(masks)

    def cells(self, box: Box) -> dict[str, Cell]:
        pairs = zip(self.axes, box, strict=True)
        return {axis.name: axis.cell(mask) for axis, mask in pairs if mask != axis.full}

    def when(self, box: Box) -> dict[str, Any]:
        return {name: cell.to_data() for name, cell in self.cells(box).items()}

    def point(self, box: Box) -> Box:
        return tuple(1 << axis.pick(mask) for axis, mask in zip(self.axes, box, strict=True))

    def values(self, box: Box) -> dict[str, Any]:
        return {axis.name: axis.value(axis.pick(mask)) for axis, mask in zip(self.axes, box, strict=True)}


def meet(first: Box, second: Box) -> Box:
    """The intersection of two boxes. It is empty if any of its masks is 0."""
    return tuple(map(and_, first, second))


def with_mask(box: Box, place: int, mask: int) -> Box:
    return (*box[:place], mask, *box[place + 1 :])
