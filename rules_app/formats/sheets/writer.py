"""Lays out a rulebook's document as sheets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from rules_app import engine

from ..exchange import Document
from .conditions import write_condition
from .headers import FIXED, write_header
from .layout import NAME, PARENT, REF, SHEET, VALUE, Column, Path, Table, settings_columns, tables, value_rows
from .sheet import Page
from .texts import fold, write_text
from .values import write_value

SETTINGS, SETTINGS_HEADERS = "Settings", ["setting", "value", "default"]

Entry = dict[str, Any]


class Writer:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._is_bare = "fields" not in document
        self._catalog = engine.build(document if self._is_bare else _catalog_of(document)).catalog

    def rules(self) -> Page:
        return next(self._pages(tables()["rules"]))

    def pages(self) -> Iterator[Page]:
        """Yields every sheet. A bare table gets sheets only for the parts that it has, so it stays bare."""
        for table in tables().values():
            if table.key in self._document or not self._is_bare:
                yield from self._pages(table)
        settings = {key: value for key, value in self._document.items() if key not in tables()}
        if not self._is_bare or settings.keys() - {"format"}:
            yield _settings(settings)

    def _pages(self, table: Table) -> Iterator[Page]:
        entries = self._document.get(table.key, [])
        if isinstance(entries, dict):
            entries = [{NAME[0]: name} | entry for name, entry in entries.items()]
        if table.key == "tables":
            yield from self._value_tables(table, entries)
            return
        label = table.label_path[0]
        counts = Counter(entry.get(label) for entry in entries)
        parents = [entry for entry in entries if any(child.key in entry for child in table.children)]
        if any(counts[entry.get(label)] > 1 or not entry.get(label) for entry in parents):
            label = REF[0]
            entries = [entry | {label: str(number)} for number, entry in enumerate(entries, 1)]
        lists = [child.key for child in table.children]
        yield self._page(table, [{key: entry[key] for key in entry if key not in lists} for entry in entries])
        for child in table.children:
            rows = [
                {PARENT[0]: entry[label]} | item for entry in entries for item in entry.get(child.key, [])
            ]
            yield self._page(child, rows, [write_text(entry[label]) for entry in entries if entry.get(label)])

    def _value_tables(self, table: Table, entries: list[Entry]) -> list[Page]:
        """Returns the list of value tables, and then a grid for each. A constant needs no grid."""
        grids, taken = [], set[str]()
        for entry in entries:
            rows = entry.pop("rows", [])
            value = rows[0].get("value") if rows else None
            if value is not None and rows == [{"id": "V1", "value": value}]:
                entry["value"] = value
            else:
                entry[SHEET[0]] = _sheet_title(entry[NAME[0]], taken)
                grids.append(self._page(value_rows(entry[SHEET[0]], entry["type"]), rows))
        return [self._page(table, entries), *grids]

    def _page(self, table: Table, entries: list[Entry], parents: Sequence[str] = ()) -> Page:
        rows = [
            {column: self._text(column, value, entry) for column, value in _cells(entry, table.columns, ())}
            for entry in entries
        ]
        columns = self._columns(table, dict.fromkeys(column for row in rows for column in row))
        offered = [parents if column.path == PARENT else self._choices(column) for column in columns]
        return Page(
            table.title,
            [write_header(column, table, self._catalog.fields) for column in columns],
            [[row.get(column, "") for column in columns] for row in rows],
            {number: choices for number, choices in enumerate(offered) if choices},
            pinned=2 if ("id",) in table.columns else 1,
        )

    def _text(self, column: Column, value: Any, entry: Entry) -> str:
        if column.path == VALUE and "type" in entry:
            column = column.holding(entry["type"])
        if column.kind != "condition":
            return write_value(column, value, entry.get("action"))
        spec = self._catalog.fields[column.path[-1]]
        return write_condition(engine.cell_from_data(spec, value), spec)

    def _columns(self, table: Table, used: dict[Column, None]) -> list[Column]:
        """Returns a sheet's columns, with unused ones to fill in. The rules omit the rarer of those."""
        columns, is_rules = [], table.key == "rules"
        for own in table.columns.values():
            is_usual = own.header in FIXED if is_rules else own.kind not in ("map", "group")
            columns += [own] * ((is_usual and own.path != REF) or own in used)
            if own.path == ("when",):
                fields = [own.below(name) for name, spec in self._catalog.fields.items() if spec.is_scalar]
                columns += [field for field in fields if is_rules or field in used]
            elif own.kind == "map":
                usual = [own.below("content")] * (is_rules and own.path == ("params",))
                columns += dict.fromkeys(usual + [column for column in used if column.path[:-1] == own.path])
        return sorted(columns, key=lambda column: _rank(column, used)) if is_rules else columns

    def _choices(self, column: Column) -> Sequence[str]:
        catalog, key = self._catalog, column.path[-1]
        if column.kind == "condition":
            spec = catalog.fields[key]
            terms: list[Any] = [True, False] if spec.type == "boolean" else list(spec.values)
            terms += [None] * (spec.optional and bool(terms))
            return [write_condition(engine.Cell((term,)), spec) for term in terms]
        if column.path == ("fallback",):
            asked = [f"ASK_{name.upper()}" for name, spec in catalog.fields.items() if spec.source == "user"]
            return asked + [name for name, action in catalog.actions.items() if not action.effect]
        if column.kind in ("text", "names") and key in ("action", "never", "level"):
            names = catalog.levels if key == "level" else catalog.actions
            return [write_value(column, name if column.kind == "text" else [name]) for name in names]
        return ("true", "false") if column.kind == "flag" else column.choices


def _sheet_title(name: str, taken: set[str]) -> str:
    """Returns a title that spreadsheets accept, and that no other sheet has in any spelling."""
    stem = " ".join(["Table", *re.findall(r"[^\W_]+", name)])
    stem = stem.encode("utf-16-le")[:52].decode("utf-16-le", "ignore").strip()
    titles = (stem if number == 1 else f"{stem} {number}" for number in count(1))
    taken.add(fold(title := next(title for title in titles if fold(title) not in taken)))
    return title


def _rank(column: Column, used: dict[Column, None]) -> int:
    """Orders the rules' columns. Untested fields go last, so that the action stays in view."""
    if column.kind == "condition":
        return 3 if used and column not in used else 0
    return 0 if column.header in FIXED else 1 if column.kind == "constant" else 2


def _catalog_of(document: Document) -> Document:
    document = engine.without_policy(document)
    return {key: part for key, part in document.items() if key not in engine.LISTED_SECTIONS} | {"rules": []}


def _cells(entry: Entry, columns: dict[Path, Column], prefix: Path) -> Iterator[tuple[Column, Any]]:
    for key, value in entry.items():
        column = columns[(*prefix, key)]
        if column.kind == "group" and value:
            yield from _cells(value, columns, column.path)
        elif column.kind == "map" and value:
            yield from ((column.below(name), inner) for name, inner in value.items())
        else:
            yield column, value


def _settings(settings: Entry) -> Page:
    given = dict(_cells(settings, settings_columns(), ()))
    usual = [column for column in settings_columns().values() if column.kind not in ("map", "group")]
    rows = [
        [
            column.header,
            write_value(column, given[column]) if column in given else "",
            write_value(column, column.default) if column in usual and column.default != "" else "",
        ]
        for column in dict.fromkeys([*usual, *given])
    ]
    return Page(SETTINGS, SETTINGS_HEADERS, rows)
