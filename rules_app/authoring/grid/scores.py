"""The scoring table as a grid, for editing and comparing."""

from collections.abc import Iterable

from rules_app import engine

from .columns import WHEN, Column, field_column, testable_fields
from .rows import Cell, Grid, Row, notes_on_change


def signals_of(catalog: engine.Catalog) -> dict[str, engine.FieldSpec]:
    """The fields that a scoring row can test."""
    fields = testable_fields(catalog)
    return {name: spec for name, spec in fields.items() if not engine.why_no_signal(name, catalog)}


def score_columns(signals: dict[str, engine.FieldSpec]) -> list[Column]:
    return [
        Column("id", "Row", "id"),
        Column("name", "Name", "name"),
        *(field_column(name, spec, ()) for name, spec in signals.items()),
        Column("points", "Points", "points", "A whole number, which may be negative."),
    ]


def score_row(row: engine.ScoreRow, number: int, columns: Iterable[Column]) -> Row:
    return Row(row, number, [_cell(row, column) for column in columns], None, section="scoring")


def compared_scoring(old: engine.Rulebook, new: engine.Rulebook) -> Grid:
    """A grid of the scoring rows that were added, changed or removed. Order does not affect a score."""
    before = {row.id: (number, row) for number, row in enumerate(old.scoring.rows, 1)}
    after = {row.id: (number, row) for number, row in enumerate(new.scoring.rows, 1)}
    columns, rows = score_columns(signals_of(old.catalog) | signals_of(new.catalog)), []
    for name, (number, scored) in (before | after).items():
        row = score_row(scored, number, columns)
        row.state = "removed" if name not in after else "changed" if name in before else "added"
        if row.state == "changed":
            was = before[name][1]
            if was.to_data() == scored.to_data():
                continue
            for cell in row.cells:
                cell.was = earlier.label if (earlier := _cell(was, cell.column)).text != cell.text else None
            row.notes += notes_on_change(was, scored)
        rows.append(row)
    return Grid(columns, rows)


def _cell(row: engine.ScoreRow, column: Column) -> Cell:
    if column.kind == "points":
        return Cell(column, str(row.spec.points), f"{row.spec.points:+}" if row.spec.points else "0")
    if column.kind == "when":
        text = engine.format_cell(row.cells.get(column.key.removeprefix(WHEN)))
    else:
        text = getattr(row.spec, column.key)
    return Cell(column, text, text)
