"""The grid with one decision traced on it."""

from dataclasses import dataclass

from rules_app import engine

from .columns import field_column, grid_columns, testable_fields
from .rows import Grid, make_row

MAX_ROWS = 150
FOLD_ABOVE = 12


@dataclass
class TracedGrid(Grid):
    """`left_out` counts the rules that are not shown. A row is `elsewhere` if it is for another intent."""

    left_out: int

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

    Rows for the decision's intent are kept first.
    """
    traces = list(engine.trace_rules(rulebook.rules, reading))
    elsewhere = ["intent" in t.rule.cells and reading.mark(t.rule, "intent") == "miss" for t in traces]
    centre = next((index for index, trace in enumerate(traces) if trace.rule.id == decided_by), 0)
    kept = sorted(sorted(range(len(traces)), key=lambda i: (elsewhere[i], abs(i - centre)))[:most])
    tested = {name for index in kept for name in traces[index].cells}
    relevant = {name for index in kept if not elsewhere[index] for name in traces[index].cells}
    specs = testable_fields(rulebook.catalog)
    fields = [field_column(name, spec, ()) for name, spec in specs.items() if name in tested]
    for column in fields:
        column.value, column.elsewhere = _value(reading, column.field_name), column.field_name not in relevant
    columns = grid_columns(rulebook.catalog, fields)
    rows = []
    for index in kept:
        trace = traces[index]
        row = make_row(trace.rule, index + 1, columns)
        row.elsewhere = elsewhere[index]
        is_overtaken = trace.verdict == "matched" and trace.rule.id != decided_by
        row.state = "overtaken" if is_overtaken else trace.verdict
        for cell in row.cells:
            if cell.column.kind == "when":
                cell.mark = trace.cells.get(cell.column.field_name, "")
        rows.append(row)
    return TracedGrid(columns, rows, len(traces) - len(kept))


def _value(reading: engine.Reading, name: str) -> str:
    if name in reading.values:
        return engine.show_value(reading.values[name]) or '""'
    return "no value" if name in reading.missing else "not read"
