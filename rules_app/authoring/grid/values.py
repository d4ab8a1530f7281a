"""The rows of a value table, or of the scoring table, as rows of the grid."""

from collections.abc import Iterable
from typing import Any

from audit_app.display.filters import amount
from rules_app import engine

from .columns import Column, field_column, testable_fields, value_suggestions, words_for_values
from .rows import Cell, Row, condition_cell

SCORING = "Scoring table"
NOTE = Column("description", "Note", "content", "Why the row is there. It changes no decision.")
POINTS = Column("points", "Points", "gives", "A whole number, which may be negative.", is_figure=True)


def signals_of(catalog: engine.Catalog) -> dict[str, engine.FieldSpec]:
    """The fields that a scoring row can test."""
    fields = testable_fields(catalog)
    return {name: spec for name, spec in fields.items() if not engine.why_no_signal(name, catalog)}


def testable_by(table: str, catalog: engine.Catalog) -> dict[str, engine.FieldSpec]:
    """The fields that a table's rows can test: all but those that are worked out from the table."""
    fields = testable_fields(catalog)
    return {name: spec for name, spec in fields.items() if table not in catalog.closure([name])}


def is_constant(table: engine.ValueTable) -> bool:
    rows = table.rows
    return table.combine == "first" and len(rows) == 1 and not rows[0].cells and not rows[0].spec.disabled


def about_table(table: engine.ValueTable) -> str:
    return f"{table.spec.description} {engine.COMBINING[table.combine]}.".strip()


def value_column(table: engine.ValueTable) -> Column:
    spec = engine.value_type(table.spec)
    is_figure = spec.type in ("integer", "number")
    return Column(
        "value",
        "Value",
        "gives",
        suggestions=value_suggestions(spec),
        is_figure=is_figure,
        words=words_for_values(spec),
    )


def value_columns(
    fields: dict[str, engine.FieldSpec], gives: Column, rows: Iterable[engine.ValueRow[Any]] = ()
) -> list[Column]:
    """The columns of a table that tests `fields`. The cells of `rows` are offered while typing."""
    rows = list(rows)
    tested = (field_column(name, spec, rows) for name, spec in fields.items())
    return [Column("id", "Row", "id"), Column("name", "Name", "name"), *tested, gives]


def value_row(row: engine.ValueRow[Any], number: int, columns: list[Column], table: str = "") -> Row:
    """A row of the value table `table` or, with none, of the scoring table."""
    cells = [_cell(row, column, table) for column in columns]
    notes = [row.spec.description] if table and row.spec.description and NOTE not in columns else []
    return Row(row, number, cells, None, notes=notes, section="tables" if table else "scoring", table=table)


def _cell(row: engine.ValueRow[Any], column: Column, table: str) -> Cell:
    if column.kind == "when":
        return condition_cell(row, column)
    if column.key == "points":
        return Cell(column, str(row.value), f"{row.value:+}" if row.value else "0")
    if column.key == "value":
        text = "" if row.value is None else engine.show_value(row.value)
        is_fraction = column.is_figure and "." in text
        return Cell(column, text, amount(row.value) if is_fraction else column.words.get(row.value, text))
    text = getattr(row.spec, column.key)
    return Cell(column, text, text, locked="A row keeps its id." * bool(table and column.key == "id"))
