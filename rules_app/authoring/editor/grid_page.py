"""Building one page of the rules, of the value tables or of the scoring table, as groups of rows.

With no filter, only the rules on that page are read.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.paginator import Page, Paginator

from rules_app import engine
from rules_app.authoring.grid import values
from rules_app.authoring.grid.columns import Column, field_column, grid_columns, testable_fields
from rules_app.authoring.grid.groups import by_intent
from rules_app.authoring.grid.rows import AnyRow, Cell, Group, Row, make_row
from rules_app.models import Entry, Version
from rules_app.store.versions import Data, excerpt

from .stored_rows import StoredRow, TableRow, rows_in

PAGE_SIZE = 80
_CONSTANT = Column("label", "Name", "name")


class _Shown(forms.Field):
    """Columns that were asked for, each as a group's key, a tab and a field's name."""

    widget = forms.MultipleHiddenInput

    def clean(self, value: Any) -> list[str]:
        return list(value or ())


class FilterForm(forms.Form):
    q = forms.CharField(required=False)
    intent = forms.CharField(required=False)
    table = forms.CharField(required=False)
    all_columns = forms.BooleanField(required=False)
    show = _Shown()
    page = forms.IntegerField(required=False)
    focus = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    rule = forms.CharField(required=False)


@dataclass
class GridPage:
    groups: list[Group]
    page: Page[Any]
    total: int
    focus: int | None
    catalog: engine.Catalog

    @property
    def intents(self) -> list[tuple[str, str]]:
        return [(name, self.catalog.intent_label(name)) for name in self.catalog.intents]

    @property
    def tables(self) -> list[tuple[str, str]]:
        return [(name, self.catalog.label_of(name)) for name in self.catalog.tables]


def rules_page(version: Version, filters: Data) -> GridPage:
    """The page that `filters` asks for. The rule given by `focus` or `rule` is shown even if filtered out."""
    rules = version.entries.filter(section="rules")
    wanted = {"pk": filters["focus"]} if filters.get("focus") else {"name": filters.get("rule")}
    focus = rules.filter(**wanted).first() if any(wanted.values()) else None
    words, intent = filters.get("q", "").casefold().split(), filters.get("intent")
    total = rules.count()
    if words or intent:
        catalog = excerpt(version).catalog
        found = [
            entry for entry in rules if entry == focus or _matches_filters(entry.data, words, intent, catalog)
        ]
        page = _page(found, found.index(focus) if focus else None, filters)
        entries = list(page)
    else:
        page = _page(range(total), focus.position if focus else None, filters)
        entries = list(rules.filter(position__range=(page.start_index() - 1, page.end_index() - 1)))
    rulebook = excerpt(version, entries)
    groups = list(_rule_groups(rulebook, entries, filters))
    return GridPage(groups, page, total, focus.pk if focus else None, rulebook.catalog)


def scoring_page(version: Version, filters: Data) -> GridPage:
    entries = list(version.entries.filter(section="scoring"))
    rulebook = excerpt(version, entries)
    columns = values.value_columns(values.signals_of(rulebook.catalog), values.POINTS)
    rows = [
        _stored(values.value_row(row, entry.position + 1, columns), entry)
        for entry, row in zip(entries, rulebook.scoring.rows, strict=True)
    ]
    page = Paginator(rows, len(rows) + 1).get_page(1)
    groups = [Group(columns, rows, title=values.SCORING)] if rows else []
    return GridPage(groups, page, len(rows), filters.get("focus"), rulebook.catalog)


def values_page(version: Version, filters: Data) -> GridPage:
    """The constants as one group, and then each other table. `table` with `rule` names a row to focus."""
    catalog, tables = excerpt(version).catalog, list(version.entries.filter(section="tables"))
    constants = [
        table
        for table in tables
        if values.is_constant(catalog.tables[table.name]) and not _asked_for(filters, table.name)
    ]
    tables = constants + [table for table in tables if table not in constants]
    # A table with no rows takes one place, so that it is on some page.
    places: list[tuple[Entry, Any]] = [(table, row) for table in tables for row in rows_in(table) or (None,)]
    named = filters.get("table"), filters.get("rule")
    focus = next(
        (
            row
            for _, row in places
            if row and (row.pk == filters.get("focus") or (row.table.name, row.name) == named)
        ),
        None,
    )
    words = filters.get("q", "").casefold().split()
    found = [
        (table, row)
        for table, row in places
        if (row and row is focus)
        or (filters.get("table") in ("", None, table.name) and _has_words(_about(table, row, catalog), words))
    ]
    page = _page(found, found.index((focus.table, focus)) if focus else None, filters)
    rows = [_constant(row, catalog) for table, row in page if table in constants]
    columns = [_CONSTANT, Column("value", "Value", "gives", is_figure=True)]
    groups = [Group(columns, rows, title="Constants", is_fixed=True)] if rows else []
    for table in dict.fromkeys(table for table, _ in page if table not in constants):
        groups.append(
            _table_group(table, [row for its, row in page if row and its == table], catalog, filters)
        )
    return GridPage(groups, page, len(places), focus.pk if focus else None, catalog)


def single_row(version: Version, stored: StoredRow) -> Row:
    """One row with every column. The page's script picks the columns that it shows."""
    if isinstance(stored, TableRow):
        catalog = excerpt(version).catalog
        table = catalog.tables[stored.table.name]
        columns = [*values.value_columns(testable_fields(catalog), values.value_column(table)), values.NOTE]
        row = _table_row(stored, table, columns)
        if values.is_constant(table):
            constant = _constant(stored, catalog)
            row.cells.insert(0, constant.cells[0])
            row.details = constant.details
        return row
    rulebook = excerpt(version, [stored])
    if stored.section == "scoring":
        columns = values.value_columns(values.signals_of(rulebook.catalog), values.POINTS)
        return _stored(values.value_row(rulebook.scoring.rows[0], stored.position + 1, columns), stored)
    fields = [field_column(name, spec, ()) for name, spec in testable_fields(rulebook.catalog).items()]
    return _rule_row(stored, rulebook.rules[0], grid_columns(rulebook.catalog, fields), rulebook.catalog)


def _page(items: Sequence[Any], focus: int | None, filters: Data) -> Page[Any]:
    return Paginator(items, PAGE_SIZE).get_page(
        filters.get("page") if focus is None else focus // PAGE_SIZE + 1
    )


def _rule_groups(rulebook: engine.Rulebook, entries: list[Entry], filters: Data) -> Iterator[Group]:
    catalog, rules = rulebook.catalog, rulebook.rules
    offered = {name: field_column(name, spec, rules) for name, spec in testable_fields(catalog).items()}
    outer = grid_columns(catalog, list(offered.values()))
    for group in by_intent(rules):
        key = engine.format_cell(group.cell)
        tested = _tested(rules[index] for index in group.members) - {"intent"}
        shown, unused = _split(offered, tested if group.cell else {"intent", *tested}, filters, key)
        columns = [*outer[:2], *(offered[name] for name in shown), *outer[2 + len(offered) :]]
        rows, guests = [], list[Row]()
        for index in sorted([*group.members, *group.guests]):
            if index in group.guests:
                guests.append(_rule_row(entries[index], rules[index], [], catalog))
            else:
                rows.append(_rule_row(entries[index], rules[index], columns, catalog))
                rows[-1].above, guests = guests, []
        others = [offered[name] for name in unused]
        yield Group(columns, rows, key=key, title=group.title(catalog), unused=others, below=guests)


def _table_group(entry: Entry, stored: list[TableRow], catalog: engine.Catalog, filters: Data) -> Group:
    table, fields = catalog.tables[entry.name], values.testable_by(entry.name, catalog)
    shown, unused = _split(fields, _tested(table.rows), filters, entry.name)
    columns = values.value_columns(
        {name: fields[name] for name in shown}, values.value_column(table), table.rows
    )
    columns.append(values.NOTE)
    return Group(
        columns,
        [_table_row(row, table, columns) for row in stored],
        key=entry.name,
        title=catalog.label_of(entry.name),
        about=values.about_table(table),
        unused=[field_column(name, fields[name], ()) for name in unused],
        settings=entry.pk,
    )


def _split(
    fields: Iterable[str], tested: Collection[str], filters: Data, group: str
) -> tuple[list[str], list[str]]:
    """The fields that a group shows as columns, and the others."""
    wanted = {*tested, *_asked_for(filters, group)}
    shown = [name for name in fields if name in wanted or filters.get("all_columns")]
    return shown, [name for name in fields if name not in shown]


def _asked_for(filters: Data, group: str) -> set[str]:
    pairs = (item.partition("\t") for item in filters.get("show", ()))
    return {field for key, _, field in pairs if key == group}


def _tested(rows: Iterable[AnyRow]) -> set[str]:
    return {name for row in rows for name in row.cells}


def _rule_row(entry: Entry, rule: engine.Rule, columns: list[Column], catalog: engine.Catalog) -> Row:
    return _stored(make_row(rule, entry.position + 1, columns, catalog), entry)


def _table_row(stored: TableRow, table: engine.ValueTable, columns: list[Column]) -> Row:
    row = values.value_row(table.rows[stored.position], stored.position + 1, columns, stored.table.name)
    return _stored(row, stored)


def _constant(stored: TableRow, catalog: engine.Catalog) -> Row:
    table, label = catalog.tables[stored.table.name], catalog.label_of(stored.table.name)
    row = _table_row(stored, table, [values.value_column(table)])
    name = Cell(
        _CONSTANT, label, label, locked="Its name is changed under Details.", note=table.spec.description
    )
    row.cells.insert(0, name)
    row.details = stored.table.pk
    return row


def _stored(row: Row, stored: StoredRow) -> Row:
    row.entry_id, row.token = stored.pk, stored.token
    row.details = stored.pk if isinstance(stored, Entry) else None
    return row


def _matches_filters(rule: Data, words: list[str], intent: str | None, catalog: engine.Catalog) -> bool:
    if intent and (cell := rule.get("when", {}).get("intent")) is not None:
        listed = cell["not"] if isinstance(cell, dict) else cell if isinstance(cell, list) else [cell]
        if (intent in listed) == isinstance(cell, dict):
            return False
    return not words or _has_words([*_searched(rule, catalog), catalog.action_label(rule["action"])], words)


def _about(table: Entry, row: TableRow | None, catalog: engine.Catalog) -> Iterator[str]:
    yield from (table.name, catalog.label_of(table.name), catalog.fields[table.name].description)
    yield from _searched(row.data, catalog) if row else ()


def _searched(row: Data, catalog: engine.Catalog) -> Iterator[str]:
    yield from _texts(row)
    yield from (key for key, value in row.items() if value is True)
    for name in row.get("when", {}):
        yield from (name, catalog.label_of(name))


def _has_words(texts: Iterable[str], words: list[str]) -> bool:
    text = " ".join(texts).casefold() if words else ""
    return all(word in text for word in words)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    else:
        yield engine.show_value(value)
