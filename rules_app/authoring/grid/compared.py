"""The grid with the edits between two versions marked on it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rules_app import engine

from .columns import Column, field_column, grid_columns, testable_fields
from .rows import AnyRow, Grid, Group, Row, make_row, notes_on
from .values import POINTS, SCORING, is_constant, value_column, value_columns, value_row

MAX_ROWS = 300


@dataclass
class ComparedGrid(Grid):
    """The edited rules. `tables` has the edited rows of each value table, and of the scoring table."""

    left_out: int
    tables: list[Group]


class _Edits:
    """The rows of one table that were added, changed, moved or removed."""

    def __init__(self, old: Sequence[AnyRow], new: Sequence[AnyRow], moved: Collection[str]) -> None:
        self._before = {row.id: (number, row) for number, row in enumerate(old, 1)}
        self._kept, self._moved = {row.id for row in new}, moved
        edited = [
            (number, row)
            for number, row in enumerate(new, 1)
            if row.id not in self._before or row.id in moved or self._old(row).to_data() != row.to_data()
        ]
        removed = [pair for name, pair in self._before.items() if name not in self._kept]
        listed = sorted([*edited, *removed], key=lambda pair: pair[0])
        self.listed, self.left_out = listed[:MAX_ROWS], len(listed[MAX_ROWS:])

    def tested(self, specs: dict[str, engine.FieldSpec]) -> dict[str, engine.FieldSpec]:
        names = {name for _, row in self.listed for side in (row, self._old(row)) for name in side.cells}
        return {name: spec for name, spec in specs.items() if name in names}

    def rows(self, make: Callable[[Any, int], Row]) -> Iterator[Row]:
        for number, source in self.listed:
            row = make(source, number)
            is_old = source.id in self._before
            row.state = "removed" if source.id not in self._kept else "changed" if is_old else "added"
            if row.state == "changed":
                old_number, old = self._before[source.id]
                for cell, was in zip(row.cells, make(old, old_number).cells, strict=True):
                    cell.was = was.label if was.text != cell.text else None
                row.notes += _other_edits(old, source)
                if source.id in self._moved:
                    row.state = "moved" if old.to_data() == source.to_data() else "changed"
                    row.notes.append(f"moved from row {old_number}")
            yield row

    def _old(self, row: AnyRow) -> AnyRow:
        return self._before.get(row.id, (0, row))[1]


def compared_grid(old: engine.Rulebook, new: engine.Rulebook, moved: Collection[str]) -> ComparedGrid:
    """A grid of only the rows that were added, changed, moved or removed. `moved` has the ids of rules."""
    specs = testable_fields(old.catalog) | testable_fields(new.catalog)
    edits = _Edits(old.rules, new.rules, moved)
    fields = [field_column(name, spec, ()) for name, spec in edits.tested(specs).items()]
    columns = grid_columns(new.catalog, fields)
    grid = ComparedGrid(columns, [], edits.left_out, [])
    grid.rows += edits.rows(lambda rule, number: make_row(rule, number, columns, new.catalog))
    grid.fit_to_page()
    for name, title, gives, table_edits in _table_edits(old, new):
        if table_edits.listed:
            grid.tables.append(
                _table(name, title, value_columns(table_edits.tested(specs), gives), table_edits)
            )
            grid.left_out += table_edits.left_out
    return grid


def _table_edits(old: engine.Rulebook, new: engine.Rulebook) -> Iterator[tuple[str, str, Column, _Edits]]:
    """For each table of either version: its name, its title, its column of values, and its edits."""
    unpaired = dict(old.catalog.tables)
    for name, table in new.catalog.tables.items():
        former = next((one for one in (name, *table.spec.formerly) if one in unpaired), "")
        before = unpaired.pop(former).rows if former else ()
        ids = [row.id for row in before], [row.id for row in table.rows]
        moved = engine.moved(*ids) if table.combine in ("first", "list") else ()
        title = new.catalog.label_of(name) + " (a constant)" * is_constant(table)
        yield name, title, value_column(table), _Edits(before, table.rows, moved)
    for name, table in unpaired.items():
        yield name, old.catalog.label_of(name), value_column(table), _Edits(table.rows, (), ())
    yield "", SCORING, POINTS, _Edits(old.scoring.rows, new.scoring.rows, ())


def _table(name: str, title: str, columns: list[Column], edits: _Edits) -> Group:
    rows = edits.rows(lambda row, number: value_row(row, number, columns, name))
    group = Group(columns, list(rows), key=name, title=title)
    group.fit_to_page()
    return group


def _other_edits(old: AnyRow, new: AnyRow) -> list[str]:
    """Describe the changes to a row that no cell shows."""
    notes = []
    if old.spec.disabled != new.spec.disabled:
        notes.append("now disabled" if new.spec.disabled else "now enabled")
    if old.spec.description != new.spec.description:
        notes.append(f"description: {new.spec.description or 'removed'}")
    if not (isinstance(old, engine.Rule) and isinstance(new, engine.Rule)):
        return notes
    notes[:0] = [f"no longer: {note}" for note in notes_on(old) if note not in notes_on(new)]
    added = [mark for mark in new.spec.overrides if mark not in old.spec.overrides]
    notes += [f"meant to win over {mark.rule}: {mark.reason}" for mark in added]
    gone = {mark.rule for mark in old.spec.overrides} - {mark.rule for mark in new.spec.overrides}
    return notes + [f"no longer marked as meant to win over {name}" for name in sorted(gone)]
