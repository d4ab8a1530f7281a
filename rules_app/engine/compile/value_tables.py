"""Value tables. Each gives the field of its name, from the values of the rows that match."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar

from ..cel.numbers import total
from ..parse.cells import Cell
from ..parse.document import Combine, FieldSpec, ScoreRowSpec, TableSpec, ValueRowSpec
from ..parse.values import check_value
from ..problems import InvalidValue, Place, Problems, quote
from .scope import Scope, when_data

R = TypeVar("R", bound=ValueRowSpec | ScoreRowSpec)

_TYPES_FOR: dict[Combine, tuple[str, ...]] = {
    "sum": ("integer", "number"),
    "least": ("integer", "number", "date"),
    "greatest": ("integer", "number", "date"),
}


@dataclass(frozen=True)
class ValueRow(Generic[R]):
    spec: R
    cells: Mapping[str, Cell]
    value: Any

    @property
    def id(self) -> str:
        return self.spec.id

    def to_data(self) -> dict[str, Any]:
        value: dict[str, Any] = {"value": self.value} if isinstance(self.spec, ValueRowSpec) else {}
        return self.spec.model_copy(update={"when": when_data(self.cells), **value}).to_data()


class Match(NamedTuple, Generic[R]):
    """The rows that give a table's value, and those that could change it but test a field with no value."""

    matched: tuple[ValueRow[R], ...]
    in_doubt: tuple[ValueRow[R], ...]


@dataclass(frozen=True)
class Rows(Generic[R]):
    """Rows, and how the values of those that match are combined."""

    rows: Sequence[ValueRow[R]] = ()
    combine: Combine = "sum"

    @cached_property
    def enabled(self) -> list[ValueRow[R]]:
        return [row for row in self.rows if not row.spec.disabled]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for row in self.enabled for name in row.cells))

    def _reached(self, possible: Iterable[ValueRow[R]], values: Mapping[str, Any]) -> Iterator[ValueRow[R]]:
        """Of the `possible` rows, those that can count towards the table's value."""
        for row in possible:
            yield row
            if self.combine == "first" and row.cells.keys() <= values.keys():
                return

    def columns_for(self, possible: Iterable[ValueRow[R]], values: Mapping[str, Any]) -> list[str]:
        """The columns of the `possible` rows that can count."""
        return [*{name: None for row in self._reached(possible, values) for name in row.cells}]

    def match(self, possible: Iterable[ValueRow[R]], values: Mapping[str, Any]) -> Match[R]:
        """Tell which of the `possible` rows match, and which are in doubt."""
        matched: list[ValueRow[R]] = []
        in_doubt: list[ValueRow[R]] = []
        for row in self._reached(possible, values):
            (matched if row.cells.keys() <= values.keys() else in_doubt).append(row)
        if matched and in_doubt:
            in_doubt = [row for row in in_doubt if self.combined([row, *matched]) != self.combined(matched)]
        return Match(tuple(matched), tuple(in_doubt))

    def combined(self, matched: Sequence[ValueRow[R]]) -> Any:
        """The value that some matching rows give, in order. None if it takes a row and there is none."""
        values = [row.value for row in matched]
        match self.combine:
            case "first":
                return values[0] if values else None
            case "sum":
                return total(values)
            case "count":
                return len(values)
            case "list":
                return values
        return (min if self.combine == "least" else max)(values, default=None)


@dataclass(frozen=True, kw_only=True)
class ValueTable(Rows[ValueRowSpec]):
    spec: TableSpec

    def value_for(self, matched: Sequence[ValueRow[ValueRowSpec]]) -> Any:
        """The field's value. With no matching row, that of an `optional` table is null."""
        if not matched and self.spec.optional:
            return None
        if (value := self.combined(matched)) is None and not matched:
            raise InvalidValue("no row of its table matches")
        return value

    def to_data(self) -> dict[str, Any]:
        data = self.spec.model_copy(update={"value": None, "rows": []}).to_data()
        return data | {"rows": [row.to_data() for row in self.rows]}


def value_type(spec: TableSpec) -> FieldSpec:
    """The type of a row's value, as a field. Only a row that is taken alone can give null."""
    kept = spec.model_dump(include={"label", "description", "type", "values", "formerly"})
    may_be_null = spec.optional and spec.combine == "first"
    return FieldSpec.model_validate(kept | {"from": "state", "optional": may_be_null})


def field_of(spec: TableSpec) -> FieldSpec:
    """The field that a table gives."""
    each = value_type(spec)
    changes: dict[str, Any] = {"optional": spec.optional}
    if spec.combine == "count":
        changes |= {"type": "integer", "values": []}
    elif spec.combine == "list":
        changes |= {"type": "list", "values": [], "items": {"type": each.type, "values": each.values}}
    return FieldSpec.model_validate(each.to_data() | changes)


def compile_table(name: str, spec: TableSpec, scope: Scope, problems: Problems) -> ValueTable:
    place, each = ("tables", name), value_type(spec)
    if spec.type not in (types := _TYPES_FOR.get(spec.combine, (spec.type,))):
        kinds = " or ".join(map(quote, types))
        problems.add(
            (*place, "combine"), f"{quote(spec.combine)} needs the type {kinds}, not {quote(spec.type)}"
        )
    if spec.value is not None and spec.rows:
        problems.add(
            (*place, "value"), "give either one `value` or `rows`; a last row with no cells is a default"
        )
    specs = spec.rows or [ValueRowSpec(value=spec.value)] * (spec.value is not None)
    rows = []
    for row in _with_ids(specs):
        value = None
        with problems.at(*place, *(("rows", row.id) if spec.rows else ()), "value"):
            value = None if row.value is None and each.optional else check_value(each, row.value)
        rows.append(ValueRow(row, scope.cells(row.when, (*place, "rows", row.id), problems), value))
    check_ids(rows, (*place, "rows"), problems)
    return ValueTable(rows, spec.combine, spec=spec)


def check_ids(rows: Iterable[ValueRow[R]], place: Place, problems: Problems) -> None:
    seen = set()
    for row in rows:
        if row.id in seen:
            problems.add((*place, row.id, "id"), f"another row has the id {quote(row.id)}; change one")
        seen.add(row.id)


def unused_row_ids(taken: Collection[str]) -> Iterator[str]:
    return (name for number in count(1) if (name := f"V{number}") not in taken)


def _with_ids(specs: Sequence[ValueRowSpec]) -> list[ValueRowSpec]:
    unused = unused_row_ids({spec.id for spec in specs})
    return [spec if spec.id else spec.model_copy(update={"id": next(unused)}) for spec in specs]
