"""Where a grid's rows are stored. A rule or a scoring row is an entry; a value table's entry has its rows.

Both kinds have the same methods, so each edit of the grid is written once.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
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

_ID_LETTERS = {"rules": "R", "scoring": "S", "tables": "V"}
_BLANK_ROWS: dict[str, Data] = {"rules": {"action": "ACT_REFUSE"}, "scoring": {"points": 0}}


@dataclass
class TableRow:
    """A row of a value table, with the attributes by which the grid knows an entry."""

    table: Entry
    position: int
    data: Data
    # The table's label, and all its rows.
    title: str
    rows: list["TableRow"] = field(repr=False, compare=False)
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
        is_constant = len(self.rows) == 1 and not self.data.get("when")
        return f"“{self.title}”" if is_constant else f"row {self.name} of “{self.title}”"


StoredRow = Entry | TableRow


def rows_in(table: Entry) -> list[TableRow]:
    rows: list[TableRow] = []
    data = table.data
    title = data.get("label") or engine.readable(table.name)
    rows += (TableRow(table, position, row, title, rows) for position, row in enumerate(data.get("rows", [])))
    return rows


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
        # The highest id so far, by table, or under "" for the section.
        self._highest: dict[str, str] = {}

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
        self._note_id(data["id"])

    def insert(self, data: Data, group: str = "", position: int | None = None, name: str = "") -> Any:
        """Add a row, by default at the end and with the next unused id."""
        name = name or self._next_id("", lambda: _ids_in_use(self.editor.version, self.section))
        self._note_id(name)
        entry = Entry(section=self.section, name=name, body=engine.dump_json(data | {"id": name}))
        return self.editor.insert(entry, position)

    def move(self, row: Any, position: int) -> None:
        self.editor.move(row, position)

    def remove(self, row: Any) -> None:
        remove_entry(self.editor, row)

    def store(self) -> None:
        """Hand the editor what it does not have yet."""

    def _next_id(self, group: str, in_use: Callable[[], Iterable[str]]) -> str:
        """The ids in use are read once, however many rows the edit adds."""
        taken = [self._highest[group]] if group in self._highest else in_use()
        self._highest[group] = _next(_ID_LETTERS[self.section], taken)
        return self._highest[group]

    def _note_id(self, name: str) -> None:
        if "" in self._highest:
            self._highest[""] = _last(_ID_LETTERS[self.section], [self._highest[""], name])


class TableRows(EntryRows):
    """The rows of all the value tables, during one edit. A `group` is a table's name.

    Each table is read once and stored once, however many of its rows the edit changes.
    """

    def __init__(self, editor: Editor, section: str) -> None:
        super().__init__(editor, section)
        self._read: dict[str, list[TableRow]] = {}
        self._changed: set[str] = set()

    @cached_property
    def _tables(self) -> dict[str, Entry]:
        return {table.name: table for table in self.editor.version.entries.filter(section="tables")}

    @cached_property
    def _by_key(self) -> dict[int, TableRow]:
        return {row.pk: row for name in self._tables for row in self._rows(name)}

    def get(self, key: int) -> TableRow:
        if key not in self._by_key:
            raise StaleEdit(DELETED)
        return self._by_key[key]

    def as_seen(self, row: TableRow, token: str) -> Data | None:
        rows = (old for state in (row.table, *self.history.states(row.table)) for old in rows_in(state))
        return next((old.data for old in rows if old.name == row.name and old.token == token), None)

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
        row.data = data
        self._changed.add(row.table.name)

    def insert(self, data: Data, group: str = "", position: int | None = None, name: str = "") -> TableRow:
        """By default a row goes last, but above a last row that would take every request from it."""
        table, spec = self._table(group), self.catalog.tables[group].spec
        with self._reordering(group) as rows:
            if position is None:
                has_default = rows and not rows[-1].data.get("when") and spec.combine == "first"
                position = len(rows) - bool(has_default)
            data = data | {"id": self._next_id(group, lambda: self._ids_ever_used(table))}
            row = TableRow(table, position, data, self.catalog.label_of(group), rows)
            rows.insert(position, row)
        return row

    def move(self, row: TableRow, position: int) -> None:
        with self._reordering(row.table.name) as rows:
            rows.insert(max(0, position), rows.pop(row.position))

    def remove(self, row: TableRow) -> None:
        self.editor.summary = f"Deleted {row.label}"
        with self._reordering(row.table.name) as rows:
            del rows[row.position]

    def store(self) -> None:
        for table in (table for name, table in self._tables.items() if name in self._changed):
            rows = [row.data for row in self._rows(table.name)]
            self.editor.put(table, table.name, engine.dump_json(table.data | {"rows": rows}))

    def _rows(self, name: str) -> list[TableRow]:
        if name not in self._read:
            self._read[name] = rows_in(self._table(name))
        return self._read[name]

    @contextmanager
    def _reordering(self, name: str) -> Iterator[list[TableRow]]:
        yield (rows := self._rows(name))
        for position, row in enumerate(rows):
            row.position = position
        self._changed.add(name)

    def _table(self, name: str) -> Entry:
        if name not in self._tables:
            raise Refused("Someone has renamed or deleted this table. Reload the page.")
        return self._tables[name]

    def _type(self, name: str) -> engine.FieldSpec:
        return engine.value_type(self.catalog.tables[self._table(name).name].spec)

    def _ids_ever_used(self, table: Entry) -> Iterator[str]:
        """A deleted row's id is not used again, since someone may still have the row on a page or undo it."""
        others = _current(self.editor.version).filter(section="tables", name=table.name)
        bodies = dict.fromkeys(state.body for state in (*others, *self.history.states(table)))
        return (str(row["id"]) for body in bodies for row in Entry(body=body).data.get("rows", []))


@contextmanager
def editing_rows(version: Version, user: Any, section: str) -> Iterator[EntryRows]:
    with editing(version, user) as editor:
        yield (rows := (TableRows if section == "tables" else EntryRows)(editor, section))
        rows.store()


def next_rule_id(version: Version) -> str:
    return _next(_ID_LETTERS["rules"], _ids_in_use(version, "rules"))


def _ids_in_use(version: Version, section: str) -> Iterable[str]:
    """Those of every open draft and the live version, so that two drafts never give two rules one id."""
    return _current(version).filter(section=section).values_list("name", flat=True)


def _current(version: Version) -> QuerySet[Entry]:
    agent = version.agent
    versions = agent.versions.filter(Q(status__in=Version.OPEN) | Q(pk=agent.live_id))
    return Entry.objects.filter(version__in=versions)


def _last(letter: str, names: Iterable[str]) -> str:
    numbers = [found[1] for name in names if (found := re.fullmatch(letter + "([0-9]{1,50})", name))]
    return letter + max(numbers, key=int, default="0")


def _next(letter: str, names: Iterable[str]) -> str:
    last = _last(letter, names).removeprefix(letter)
    return f"{letter}{int(last) + 1:0{len(last)}}"
