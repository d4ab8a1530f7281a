"""Where a grid's rows are stored. A rule or a scoring row is an entry; a value table's entry has its rows.

Both kinds have the same methods, so each edit of the grid is written once.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from django.db.models import Q, QuerySet

from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Entry, Version
from rules_app.store.versions import Data, excerpt

from .edits import DELETED, Editor, StaleEdit, editing
from .entries import remove_entry, replace_entry
from .history import EditHistory
from .typed_cells import blank_value, with_cell, with_value

_ID_LETTERS = {"rules": "R", "scoring": "S"}
_BLANK_ROWS: dict[str, Data] = {"rules": {"action": "ACT_REFUSE"}, "scoring": {"points": 0}}


@dataclass
class TableRow:
    """A row of a value table, with the attributes by which the grid knows an entry."""

    table: Entry
    position: int
    data: Data
    section = "tables"

    @property
    def name(self) -> str:
        return str(self.data["id"])

    @property
    def pk(self) -> int:
        """It stays the same when the row is moved or its table is renamed, and fits a script's numbers."""
        return int(sha256(f"{self.table.pk} {self.name}".encode()).hexdigest()[:13], 16) + 1

    @property
    def token(self) -> str:
        return Entry(body=engine.dump_json(self.data)).token

    @property
    def label(self) -> str:
        table = self.table.data
        title = f"“{table.get('label') or engine.readable(self.table.name)}”"
        return (
            title if len(table["rows"]) == 1 and not self.data.get("when") else f"row {self.name} of {title}"
        )


StoredRow = Entry | TableRow


def rows_in(table: Entry) -> list[TableRow]:
    return [TableRow(table, position, data) for position, data in enumerate(table.data.get("rows", []))]


def find_row(version: Version, section: str, key: int | None) -> StoredRow | None:
    entries = version.entries.filter(section=section)
    if section != "tables":
        return entries.filter(pk=key or 0).first()
    return next((row for table in entries for row in rows_in(table) if row.pk == key), None)


class EntryRows:
    """The rules, or the scoring rows, during one edit.

    A `group` is a part of the grid. For rules, it is the text of the intent cell that they share.
    """

    def __init__(self, editor: Editor, section: str) -> None:
        self.editor, self.section, self.history = editor, section, EditHistory(editor.version)

    @cached_property
    def catalog(self) -> engine.Catalog:
        return excerpt(self.editor.version).catalog

    def get(self, key: int) -> Any:
        if (row := find_row(self.editor.version, self.section, key)) is None:
            raise StaleEdit(DELETED)
        return row

    def as_seen(self, row: Any, token: str) -> Data | None:
        """The row's data when it had this token, or None if that state is no longer known."""
        return self.history.as_seen(row, token)

    def blank(self, group: str) -> Data:
        """A harmless new row: a rule that refuses, or a scoring row that gives no points."""
        return self.with_cell(_BLANK_ROWS[self.section], "when:intent", group, group)

    def group_of(self, row: Any) -> str:
        return ""

    def with_cell(self, data: Data, column: str, text: str, group: str) -> Data:
        return with_cell(data, column, text, self.catalog)

    def put(self, row: Any, data: Data) -> None:
        replace_entry(self.editor, row, data["id"], data)

    def insert(self, data: Data, group: str = "", position: int | None = None, name: str = "") -> Any:
        """Add a row, by default at the end and with the next unused id."""
        name = name or next_rule_id(self.editor.version, self.section)
        entry = Entry(section=self.section, name=name, body=engine.dump_json(data | {"id": name}))
        return self.editor.insert(entry, position)

    def move(self, row: Any, position: int) -> None:
        self.editor.move(row, position)

    def remove(self, row: Any) -> None:
        remove_entry(self.editor, row)


class TableRows(EntryRows):
    """The rows of all the value tables, during one edit. A `group` is a table's name."""

    def as_seen(self, row: TableRow, token: str) -> Data | None:
        rows = (old for state in (row.table, *self.history.states(row.table)) for old in rows_in(state))
        return next((old.data for old in rows if old.token == token), None)

    def blank(self, group: str) -> Data:
        return {"value": blank_value(self._type(group))}

    def group_of(self, row: TableRow) -> str:
        return row.table.name

    def with_cell(self, data: Data, column: str, text: str, group: str) -> Data:
        if column == "value":
            return with_value(data, text, self._type(group))
        if column == "id" and text.strip() != data.get("id", text.strip()):
            raise engine.InvalidValue("a row of a value table keeps its id")
        return data if column == "id" else with_cell(data, column, text, self.catalog)

    def put(self, row: TableRow, data: Data) -> None:
        with self._rows(row.table) as rows:
            rows[row.position] = row.data = data

    def insert(self, data: Data, group: str = "", position: int | None = None, name: str = "") -> TableRow:
        """By default a row goes last, but above a last row that would take every request from it."""
        table = self._table(group)
        with self._rows(table) as rows:
            if position is None:
                has_default = rows and not rows[-1].get("when") and "combine" not in table.data
                position = len(rows) - bool(has_default)
            rows.insert(position, data | {"id": self._next_id(table)})
        return rows_in(table)[position]

    def move(self, row: TableRow, position: int) -> None:
        with self._rows(row.table) as rows:
            moving = rows.pop(row.position)
            row.position = max(0, min(position, len(rows)))
            rows.insert(row.position, moving)

    def remove(self, row: TableRow) -> None:
        self.editor.summary = f"Deleted {row.label}"
        with self._rows(row.table) as rows:
            del rows[row.position]

    @contextmanager
    def _rows(self, table: Entry) -> Iterator[list[Data]]:
        table.refresh_from_db()
        data = table.data
        yield data.setdefault("rows", [])
        self.editor.put(table, table.name, engine.dump_json(data))

    def _table(self, name: str) -> Entry:
        if (table := self.editor.version.entries.filter(section="tables", name=name).first()) is None:
            raise Refused("Someone has renamed or deleted this table. Reload the page.")
        return table

    def _type(self, name: str) -> engine.FieldSpec:
        return engine.value_type(self.catalog.tables[self._table(name).name].spec)

    def _next_id(self, table: Entry) -> str:
        """A deleted row's id is not used again, since someone may still have the row on a page or undo it."""
        others = _current(self.editor.version).filter(section="tables", name=table.name)
        states = (*others, *self.history.states(table))
        return _next("V", (row.name for state in states for row in rows_in(state)))


@contextmanager
def editing_rows(version: Version, user: Any, section: str) -> Iterator[EntryRows]:
    with editing(version, user) as editor:
        yield (TableRows if section == "tables" else EntryRows)(editor, section)


def next_rule_id(version: Version, section: str = "rules") -> str:
    """The next id that no open draft or live version uses, so two drafts never give two rules one id."""
    names = _current(version).filter(section=section).values_list("name", flat=True)
    return _next(_ID_LETTERS[section], names)


def _current(version: Version) -> QuerySet[Entry]:
    agent = version.agent
    versions = agent.versions.filter(Q(status__in=Version.OPEN) | Q(pk=agent.live_id))
    return Entry.objects.filter(version__in=versions)


def _next(letter: str, names: Iterable[str]) -> str:
    numbers = [found[1] for name in names if (found := re.fullmatch(letter + "([0-9]{1,50})", name))]
    last = max(numbers, key=int, default="0")
    return f"{letter}{int(last) + 1:0{len(last)}}"
