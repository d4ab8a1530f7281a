"""Findings inside value tables: rows that never count, and inputs for which a table has no value."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from ..compile.catalog import Catalog
from ..parse.values import comparable
from .bits import alike, members
from .budget import Budget, OutOfSteps
from .dead_rules import cover_of, dead_rules, why_impossible
from .derived import ranked_rows, space_through_tables
from .examples import Examples
from .findings import SIMPLIFY, Finding, Severity
from .gaps import MAX_GAPS, widest_gaps
from .layout import FirstMatch
from .phrases import field_title, listing, title, with_case
from .space import Box, Space


class TableLayout(FirstMatch):
    """A value table's enabled rows as boxes, the best first where only one row counts."""

    def __init__(self, catalog: Catalog, name: str, space: Space) -> None:
        self.catalog, self.name, self.table = catalog, name, catalog.tables[name]
        ranked = ranked_rows(self.table)
        self.takes_one = ranked is not None
        self.rows = self.table.enabled if ranked is None else ranked
        super().__init__(space, [row.cells for row in self.rows])

    @cached_property
    def alike(self) -> list[int]:
        return alike([comparable(row.value) for row in self.rows])


def table_findings(catalog: Catalog, opaque: set[str], budget: Budget) -> list[Finding]:
    """The findings in each table. `opaque` are the tables that analysing the rules could not see through."""
    found, undecided = budget.share(catalog.tables, lambda name, part: list(_findings(catalog, name, part)))
    findings = [finding for name in catalog.tables for finding in found.get(name, ())]
    for name in (name for name in catalog.tables if name in opaque or name in undecided):
        message = f"The analysis ran out of budget on the table {field_title(catalog, name)}."
        if name in opaque:
            message += " It allows the table any value, so another finding may have a case that cannot occur."
        findings.append(Finding("undecided", "warning", message, SIMPLIFY, subject=name, table=name))
    return findings


def _findings(catalog: Catalog, name: str, budget: Budget) -> Iterator[Finding]:
    """Raises `OutOfSteps` unless every question is settled."""
    space = space_through_tables([catalog], [row.cells for row in catalog.tables[name].enabled], budget)
    layout = TableLayout(catalog, name, space)
    if not layout.takes_one:
        for number, box in enumerate(layout.boxes):
            if layout.search(budget).first(box, 0) is None:
                yield _impossible_row(layout, number)
        return
    dead, undecided = dead_rules(layout, budget)
    if undecided or space.opaque:
        raise OutOfSteps
    for number in dead:
        if layout.search(budget).first(layout.boxes[number], 0) is None:
            yield _impossible_row(layout, number)
        else:
            yield _covered_row(layout, number, *cover_of(layout, number, budget))
    if not layout.table.spec.optional:
        regions, settled, _ = widest_gaps(layout, layout.index.all, budget)
        if not settled:
            raise OutOfSteps
        yield from (_gap(layout, region) for region in regions[:MAX_GAPS])


def _row_finding(
    layout: TableLayout, number: int, severity: Severity, fault: str, advice: str, cover: int = 0
) -> Finding:
    message = (
        f"In the table {field_title(layout.catalog, layout.name)}, row {title(layout.rows[number])} {fault}."
    )
    rows = [layout.rows[one].id for one in (number, *members(cover))]
    return Finding("dead_row", severity, message, advice, subject=layout.name, table=layout.name, rows=rows)


def _impossible_row(layout: TableLayout, number: int) -> Finding:
    why = why_impossible(layout, number, layout.rows[number].cells)
    return _row_finding(
        layout, number, "error", f"can never match: {why}", "Correct its cells, or delete it."
    )


def _covered_row(layout: TableLayout, number: int, cover: int, point: Box) -> Finding:
    row, ids = layout.rows[number], [layout.rows[other].id for other in members(cover)]
    rivals = [layout.rows[other].id for other in members(cover & ~layout.alike[number])]
    severity: Severity = "error"
    take = f"row {ids[0]} takes" if len(ids) == 1 else f"rows {listing(ids)} together take"
    fault = f"is never used: {take} every input that it matches"
    advice = (
        f"If {row.id} should win, move it above {rivals[0]}. If not, delete it." if rivals else "Delete it."
    )
    if layout.table.combine != "first":
        severity, advice = "warning", "Correct its cells or its value, or delete it."
        fault = f"never changes the {layout.table.combine} value: {take} every input that it matches"
    elif (
        not row.cells and number == len(layout.rows) - 1 and all(layout.rows[n].cells for n in members(cover))
    ):
        severity, advice = "note", "Keep it as a default for values that are added later, or delete it."
    finding = _row_finding(layout, number, severity, fault, advice, cover)
    return replace(finding, example=Examples(layout.space).complete(point, ()))


def _gap(layout: TableLayout, region: Box) -> Finding:
    case = layout.space.case(region)
    headline = f"The table {field_title(layout.catalog, layout.name)} has no value, as no row matches."
    return Finding(
        "table_gap",
        "warning",
        with_case(headline, case, "A rule that needs the table does not fire there."),
        "Add a row for this, or a last row with no conditions.",
        example=Examples(layout.space).complete(region, ()),
        subject=layout.name,
        when=layout.space.when(region),
        case=case,
        table=layout.name,
    )
