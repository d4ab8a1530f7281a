"""The grid with one decision traced on it."""

from collections import Counter
from dataclasses import dataclass

from rules_app import engine

from .columns import Column, field_column, grid_columns, testable_fields
from .rows import Grid, Group, make_row
from .values import is_constant, value_column, value_columns, value_row

MAX_ROWS = 150
MAX_CELLS = 3000
FOLD_ABOVE = 12
_MAX_TABLE_ROWS = 30


@dataclass
class TracedGrid(Grid):
    """A row is `elsewhere` if it is for another intent.

    `left_out_elsewhere` counts such rules that are not shown, and `left_out` the rest that are not.

    `constants` and `tables` are those that the decision read. A row of theirs is `elsewhere` if another row
    gave the value.
    """

    left_out: int
    left_out_elsewhere: int
    is_decided: bool
    constants: list[tuple[str, str]]
    tables: list[Group]

    @property
    def unmatched(self) -> bool:
        return any(row.elsewhere for table in self.tables for row in table.rows)

    @property
    def elsewhere(self) -> int:
        return sum(row.elsewhere for row in self.rows)

    @property
    def folded(self) -> bool:
        return len(self.rows) > FOLD_ABOVE


def traced_grid(
    rulebook: engine.Rulebook, reading: engine.Reading, decided_by: str | None, most: int = MAX_ROWS
) -> TracedGrid:
    """Mark each cell as hit or missed. A long table keeps the `most` rows nearest the deciding rule.

    Rows for the decision's intent are kept first. Those for others are kept up to `MAX_CELLS`, as each may
    bring columns of its own.
    """
    catalog = rulebook.catalog
    traces = list(engine.trace_rules(rulebook.rules, reading))
    elsewhere = ["intent" in t.rule.cells and reading.mark(t.rule, "intent") == "miss" for t in traces]
    centre = next((index for index, trace in enumerate(traces) if trace.rule.id == decided_by), 0)
    kept, tested = list[int](), set[str]()
    for index in sorted(range(len(traces)), key=lambda i: (elsewhere[i], abs(i - centre)))[:most]:
        wider = tested.union(traces[index].cells)
        if elsewhere[index] and len(kept) * len(wider) > MAX_CELLS:
            break
        kept, tested = sorted([*kept, index]), wider
    is_for_one = "intent" in reading.values and any(elsewhere[index] for index in kept)
    relevant = {name for index in kept if not elsewhere[index] for name in traces[index].cells}
    # With the rules for other intents folded away, the intent's column says nothing.
    relevant -= {"intent"} if is_for_one else set()
    specs = testable_fields(catalog)
    fields = [field_column(name, spec, ()) for name, spec in specs.items() if name in tested]
    columns = grid_columns(catalog, fields)
    for column in fields:
        column.value = _value(reading, column.field_name, column)
        column.elsewhere = column.field_name not in relevant
    rows = []
    for index in kept:
        trace = traces[index]
        row = make_row(trace.rule, index + 1, columns, catalog)
        row.elsewhere = elsewhere[index]
        is_overtaken = trace.verdict == "matched" and trace.rule.id != decided_by
        row.state = "overtaken" if is_overtaken else trace.verdict
        for cell in row.cells:
            if cell.column.kind == "when":
                cell.mark = trace.cells.get(cell.column.field_name, "")
        rows.append(row)
    read = {
        name: table
        for name, table in catalog.tables.items()
        if name in reading.rows or name in reading.missing
    }
    constants = [
        (catalog.label_of(name), _value(reading, name, value_column(table)))
        for name, table in read.items()
        if is_constant(table)
    ]
    tables = [_traced_table(catalog, name, reading) for name in read if not is_constant(read[name])]
    omitted = Counter(elsewhere) - Counter(row.elsewhere for row in rows)
    grid = TracedGrid(columns, rows, omitted[False], omitted[True], bool(decided_by), constants, tables)
    for part in (grid, *tables):
        part.fit_to_page()
    return grid


def _traced_table(catalog: engine.Catalog, name: str, reading: engine.Reading) -> Group:
    """The record says which rows matched. Nothing is kept of how the other rows met a masked value."""
    table, matched = catalog.tables[name], set(reading.rows.get(name, ()))
    fields = {field: spec for field, spec in catalog.fields.items() if field in table.columns}
    columns = value_columns(fields, value_column(table))
    for column in columns:
        column.value = _value(reading, column.field_name, column) if column.kind == "when" else None
    last = next((n for n, row in enumerate(table.rows, 1) if row.id in matched), len(table.rows))
    rows = []
    for number, source in enumerate(table.rows, 1):
        if number > _MAX_TABLE_ROWS and source.id not in matched:
            continue
        row = value_row(source, number, columns, name)
        is_reached = not source.spec.disabled and (table.combine != "first" or number <= last)
        row.state = "matched" if source.id in matched else "missed" if is_reached else "not_reached"
        row.elsewhere = bool(matched) and source.id not in matched
        for cell in row.cells:
            if (
                is_reached
                and cell.column.kind == "when"
                and (field := cell.column.field_name) in source.cells
            ):
                cell.mark = "hit" if source.id in matched else _mark(source.cells[field], field, reading)
        rows.append(row)
    about = f"{engine.COMBINING[table.combine]}." * (table.combine != "first")
    about += " The table is too long to show in full." * (len(rows) < len(table.rows))
    return Group(
        columns,
        rows,
        key=name,
        title=f"{catalog.label_of(name)}: {_value(reading, name, columns[-1])}",
        about=about,
    )


def _mark(cell: engine.Cell, name: str, reading: engine.Reading) -> str:
    if name in reading.accepted:
        return ""
    if name in reading.values:
        return "hit" if cell.matches(reading.values[name]) else "miss"
    return "missing" if name in reading.missing else "not_reached"


def _value(reading: engine.Reading, name: str, column: Column) -> str:
    if name in reading.values:
        value = reading.values[name]
        return (isinstance(value, str | bool) and column.words.get(value)) or engine.show_value(value) or '""'
    return "no value" if name in reading.missing else "not read"
