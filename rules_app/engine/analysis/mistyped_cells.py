"""Findings for stored or imported cells and values that the grid would have refused or asked about."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from ..compile.catalog import Catalog
from ..parse.cell_doubts import (
    doubt_about_ranges,
    excluded_by,
    hint_for_words,
    means_anything,
    meant_as_both,
    runs_together,
)
from ..parse.cell_text import format_list, parse_cell
from ..parse.cells import Cell
from ..parse.document import TypeSpec
from ..parse.yaml_text import dump_yaml
from ..problems import InvalidValue, quote
from .findings import Finding, Severity
from .layout import Layout
from .phrases import field_title, heading, listing, title

_Fault = tuple[Severity, str, str]  # severity, message, advice

_SUSPECT = re.compile(r"\s*(?:[<>≤≥＜＞]|[\[(\]].*\.\.|not\s*[(（]|!=|≠|[-*]\s*\Z)", re.IGNORECASE)
_UNEQUAL = re.compile(r"\s*(?:!=|≠|<>)(.*)", re.DOTALL)
_TYPES = [TypeSpec(type=kind, optional=True) for kind in ("number", "date", "boolean", "string")]


def mistyped_tests(layout: Layout) -> Iterator[Finding]:
    rulebook, catalog = layout.rulebook, layout.catalog
    # Each row's cells and title, and the attributes by which a finding points to it.
    owners: list[tuple[Mapping[str, Cell], str, dict[str, Any]]] = [
        *((rule.cells, title(rule), {"rules": [rule.id]}) for rule in layout.rules),
        *((check.cells, f"“{check.label}”", {"subject": check.label}) for check in rulebook.invariants),
        *((row.cells, f"The scoring row {row.id}", {"subject": row.id}) for row in rulebook.scoring.enabled),
    ]
    for name, table in catalog.tables.items():
        place, label = {"subject": name, "table": name}, field_title(catalog, name)
        owners += [
            (row.cells, f"Row {title(row)} of the table {label}", place | {"rows": [row.id]})
            for row in table.enabled
        ]
    faults = cache(lambda name, cell: list(_faults(catalog, name, cell)))
    texts = {name for name, spec in catalog.fields.items() if spec.type == "string"}
    ordered = {name for name, spec in catalog.fields.items() if spec.is_ordered}
    for cells, owner, where in owners:
        for name, cell in cells.items():
            may_be_mistyped = name in texts or (name in ordered and len(cell.terms) > 1)
            for severity, message, advice in faults(name, cell) if may_be_mistyped else ():
                yield Finding("mistyped_test", severity, f"{owner} {message}", advice, **where)


def mistyped_values(catalog: Catalog) -> Iterator[Finding]:
    """Enum values that look like several values. Many in one enum are probably meant, so get a note."""
    for name, spec in catalog.fields.items():
        if odd := [value for value in _declared_values(spec) if runs_together(value)]:
            shown = listing(map(quote, odd[:3]))
            yield Finding(
                "mistyped_value",
                "warning" if len(odd) == 1 else "note",
                f"{heading('field', name, catalog)} has {shown} as one value{' each' * (len(odd) > 1)}.",
                "If several values are meant, list each by itself.",
                subject=name,
                table=name if name in catalog.tables else None,
            )


def _declared_values(spec: TypeSpec) -> Iterator[str]:
    yield from spec.values
    for inner in filter(None, (spec.items, *(spec.properties or {}).values())):
        yield from _declared_values(inner)


def _faults(catalog: Catalog, name: str, cell: Cell) -> Iterator[_Fault]:
    """What looks mistyped in a cell. An enum's values are declared, so they are taken as written."""
    spec, label = catalog.fields[name], field_title(catalog, name)
    if odd := doubt_about_ranges(cell, spec):
        fault, hint = odd
        message = f"tests {label} with {quote(format_list(list(cell.terms)))}, which {fault}."
        if both := meant_as_both(cell):
            form = _in_a_file(name, Cell((both,), cell.negated))
            yield "error", message, f"In the grid, {hint}. In a file, write {form}."
        else:
            yield "warning", message, f"In the grid, {hint}."
    for term in cell.terms if spec.type == "string" else ():
        if term and (fix := _suggested_fix(name, term)):
            message = f"compares {label} with the exact text {quote(term)}, which looks like a test."
            yield "warning", message, f"{fix} If the text itself is meant, declare {name} as an enum."


def _suggested_fix(name: str, text: str) -> str | None:
    """Advice for text that looks like a test. None if the grid would take it as a plain value too."""
    hint = hint_for_words(text)
    if not hint and not _SUSPECT.match(text):
        return None
    if means_anything(text) or text.strip() in ("-", "*"):
        return "To match anything, leave the cell out."
    excluded = found[1] if (found := _UNEQUAL.match(text)) else excluded_by(text)
    for spec in _TYPES:
        with suppress(InvalidValue):
            if cell := parse_cell(spec, f"not({excluded})" if excluded else text):
                retype = "" if spec.type == "string" else f", with {name} a {spec.type} field"
                return f"In a file, write {_in_a_file(name, cell)}{retype}."
    return hint and f"In the grid, {hint}."


def _in_a_file(name: str, cell: Cell) -> str:
    return f"`{name}: {dump_yaml([cell.to_data()], inline=True).strip()[1:-1]}`"
