"""A column's values, cut into atoms: sets of values that no cell tells apart.

A set of atoms is a bit mask. Only atoms that hold a value exist, so a mask is empty exactly when no
value is in it: there is no atom between the integers 1 and 2.
"""

from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from typing import Any

from ..parse.cells import Cell, Range
from ..parse.document import FieldSpec
from ..parse.values import comparable, fits
from .bits import below, lowest, members, runs
from .samples import UNKNOWN, date_between, number_between, unlisted_text

_SHORT_NUMBER = 10**40

# What a value table gives where no row matches, or where its value is in doubt.
NO_VALUE = object()


class Axis:
    """One column's atoms. `specs` has the field's declaration in each rulebook that is being analysed.

    If all of them allow null, null is the last atom. `valued` is the mask of all the other atoms.
    """

    lacking = 0

    def __init__(self, name: str, specs: Sequence[FieldSpec], atoms: int) -> None:
        self.name = name
        self.specs = specs
        self.valued = below(atoms)
        self.null = 1 << atoms if all(spec.optional for spec in specs) else 0
        self.full = self.valued | self.null
        self._natural = self.valued

    def mask(self, cell: Cell) -> int:
        mask = 0
        for term in cell.terms:
            mask |= self.null if term is None else self._term_mask(term)
        return self.valued & ~mask if cell.negated else mask

    def cell(self, mask: int) -> Cell:
        """The cell that matches a mask, which must be `writable` and neither empty nor full."""
        if mask == self.valued:
            return Cell((None,), negated=True)
        cell = self._cell(mask & self.valued)
        return Cell((*cell.terms, None)) if mask & self.null else cell

    def writable(self, mask: int, keep: int) -> int:
        """The largest part of `mask` that one cell can express, and that includes `keep`."""
        return mask

    def pick(self, mask: int) -> int:
        """The atom of `mask` that makes the most natural example."""
        if natural := mask & self._natural:
            return lowest(natural)
        return (mask & self.valued or mask).bit_length() - 1

    def value(self, atom: int) -> Any:
        return None if self.null >> atom == 1 else self._value(atom)

    def refused_by(self, spec: FieldSpec) -> int:
        """The atoms that are not valid under `spec`, and so are accepted only by the other rulebook."""
        if all(other == spec for other in self.specs):
            return 0
        values = ((atom, self._value(atom)) for atom in members(self.valued))
        return sum(1 << atom for atom, value in values if value is not UNKNOWN and not fits(spec, value))

    def _term_mask(self, term: Any) -> int:
        raise NotImplementedError

    def _cell(self, mask: int) -> Cell:
        raise NotImplementedError

    def _value(self, atom: int) -> Any:
        raise NotImplementedError


class ListedAxis(Axis):
    """An axis with an atom for each value that is named and, for free text, one more for all other values."""

    def __init__(self, name: str, specs: Sequence[FieldSpec], cells: Collection[Cell]) -> None:
        named: list[Any] = [True, False] if specs[0].type == "boolean" else []
        named += [value for spec in specs for value in spec.values]
        named += [term for cell in cells for term in cell.terms if term is not None]
        self._atoms = {value: atom for atom, value in enumerate(dict.fromkeys(named))}
        self._values = list(self._atoms)
        self._unlisted = 0
        if (other := self._other([spec for spec in specs if spec.type == "string"])) is not None:
            self._unlisted = 1 << len(self._values)
            self._values.append(other)
        super().__init__(name, specs, len(self._values))

    def writable(self, mask: int, keep: int) -> int:
        # `not(a)` never matches null, so "anything but a, or null" takes two rows.
        if mask & self._unlisted and mask & self.null and mask != self.full:
            return mask ^ (self._unlisted if keep & self.null else self.null)
        return mask

    def _other(self, texts: list[FieldSpec]) -> Any:
        for specs in [texts, *([spec] for spec in texts)] if texts else []:
            if (other := unlisted_text("other", specs, self._atoms)) is not None:
                return other
        return None if self._values else UNKNOWN

    def _term_mask(self, term: Any) -> int:
        return 1 << self._atoms[term]

    def _cell(self, mask: int) -> Cell:
        negated = bool(mask & self._unlisted)
        atoms = members(self.valued ^ mask if negated else mask)
        return Cell(tuple(self._values[atom] for atom in atoms), negated)

    def _value(self, atom: int) -> Any:
        return self._values[atom]


class OrderedAxis(Axis):
    """An axis of numbers or dates, cut at the cells' bounds: below the first, the first itself, and so on."""

    def __init__(self, name: str, specs: Sequence[FieldSpec], cells: Collection[Cell]) -> None:
        kinds = {spec.type for spec in specs}
        self._spec = next(s for kind in ("date", "number", "integer") for s in specs if s.type == kind)
        terms = [term for cell in cells for term in cell.terms]
        bounds = {term.low if isinstance(term, Range) else term for term in terms}
        bounds = (bounds | {term.high for term in terms if isinstance(term, Range)}) - {None}
        if not kinds <= {"date", "number", "integer"}:
            bounds = {bound for bound in bounds if fits(self._spec, bound)}
        points = sorted(bounds)
        pieces = []
        for low, high in pairwise([None, *points, None]):
            pieces += [(low, high), (high, high)]
        pieces.pop()
        inhabited = [self._inhabited(low, high) for low, high in pieces]
        self._pieces = [piece for piece, kept in zip(pieces, inhabited, strict=True) if kept]
        before = [0, *accumulate(inhabited)]
        self._around = {point: (before[2 * n + 1], before[2 * n + 2]) for n, point in enumerate(points)}
        self._known: dict[int, Any] = {}
        super().__init__(name, specs, len(self._pieces))
        if self._spec.type != "date":
            self._natural &= ~below(sum(high is not None and high <= 0 for _, high in self._pieces))

    def _inhabited(self, low: Any, high: Any) -> bool:
        if low is not None and low == high:
            return self._spec.type != "integer" or low == int(low)
        if self._spec.type == "date":
            return date_between(low, high) is not None
        if _is_short(low) and _is_short(high):
            if self._spec.type == "number" or low is None or high is None:
                return True
            if type(low) is int and type(high) is int:
                return high - low > 1
        # An input has a limit on its digits, so two very long bounds may have nothing between them.
        return fits(self._spec, number_between(low, high, whole=self._spec.type == "integer"))

    def _term_mask(self, term: Any) -> int:
        if not isinstance(term, Range):
            start, stop = self._around.get(term, (0, 0))
        else:
            start = 0 if term.low is None else self._around[term.low][not term.low_closed]
            stop = len(self._pieces) if term.high is None else self._around[term.high][term.high_closed]
        return (1 << stop) - (1 << start) if start < stop else 0

    def _cell(self, mask: int) -> Cell:
        others = [self._term(*run) for run in runs(self.valued ^ mask)]
        if not self.null and not any(isinstance(t, Range) for t in others):
            return Cell(tuple(others), negated=True)
        return Cell(tuple(self._term(*run) for run in runs(mask)))

    def _term(self, start: int, stop: int) -> Any:
        (low, after), (before, high) = self._pieces[start], self._pieces[stop - 1]
        if low is not None and low == high:
            return low
        return Range(low, high, low is not None and low == after, high is not None and high == before)

    def _value(self, atom: int) -> Any:
        if atom not in self._known:
            low, high = self._pieces[atom]
            if low is not None and low == high:
                self._known[atom] = low
            elif self._spec.type == "date":
                self._known[atom] = date_between(low, high)
            else:
                self._known[atom] = number_between(low, high, whole=False)
        return self._known[atom]


class ValueAxis(Axis):
    """The axis of a value table, with an atom for each value that the table can give.

    If it can have no value, a last atom, `lacking`, stands for that. No cell matches it.
    """

    def __init__(self, name: str, spec: FieldSpec, values: Collection[Any]) -> None:
        distinct = {
            comparable(value): value for value in values if value is not None and value is not NO_VALUE
        }
        self._values = sorted(distinct.values()) if spec.is_ordered else list(distinct.values())
        super().__init__(name, [spec], len(self._values))
        self._values += [special for special in (None, NO_VALUE) if any(value is special for value in values)]
        self._masks = {comparable(value): 1 << atom for atom, value in enumerate(self._values)}
        self.null, self.lacking = self.mask_of(None), self.mask_of(NO_VALUE)
        self.full = below(len(self._values))

    def mask_of(self, value: Any) -> int:
        return self._masks.get(comparable(value), 0)

    def cell(self, mask: int) -> Cell:
        return super().cell(mask) if self.null else self._cell(mask)

    def writable(self, mask: int, keep: int) -> int:
        return mask if mask == self.full or keep & self.lacking else mask & ~self.lacking

    def refused_by(self, spec: FieldSpec) -> int:
        return 0

    def _term_mask(self, term: Any) -> int:
        if not isinstance(term, Range):
            return self.mask_of(term)
        return sum(1 << atom for atom in members(self.valued) if term.contains(self._values[atom]))

    def _cell(self, mask: int) -> Cell:
        terms: list[Any] = []
        for start, stop in runs(mask):
            values = self._values[start:stop]
            is_long = self.specs[0].is_ordered and len(values) > 2
            terms += [Range(values[0], values[-1], True, True)] if is_long else values
        return Cell(tuple(terms))

    def _value(self, atom: int) -> Any:
        return self._values[atom]


def share_values(specs: Sequence[FieldSpec]) -> bool:
    """Whether these declarations of one field can have a value in common."""
    kinds = {spec.type for spec in specs}
    return len(kinds) == 1 or kinds <= {"integer", "number"} or kinds <= {"string", "enum", "date"}


def make_axis(name: str, specs: Sequence[FieldSpec], cells: Collection[Cell]) -> Axis:
    return (OrderedAxis if any(spec.is_ordered for spec in specs) else ListedAxis)(name, specs, cells)


def _is_short(number: Any) -> bool:
    if number is None or type(number) is int:
        return number is None or abs(number) < _SHORT_NUMBER
    return len(format(number, "f")) <= 40
