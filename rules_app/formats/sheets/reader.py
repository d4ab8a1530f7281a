"""Builds a rulebook's document from sheets."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any
from uuid import UUID

from pydantic import ValidationError

from rules_app import engine

from ..exchange import Document, Imported, Source
from . import conditions, plain, values
from .conventions import Spelling
from .frames import assign, frame_of, report_unread, take_mark
from .layout import NAME, PARENT, REF, SHEET, VALUE, Column, Path, Table, settings_columns, tables, value_rows
from .report import Frame, Report
from .sheet import Sheet, readable, some
from .texts import fold
from .writer import SETTINGS_HEADERS

Entry = dict[str, Any]
# For each name, the entries that have it, each with its place in the document.
_Named = dict[str, list[tuple[Entry, Path]]]

_FIRST = ("fields", "intents", "tables")
_SETTINGS = Table(
    "settings", {(h,): Column((h,), h, "text", required=h != "default") for h in SETTINGS_HEADERS}
)


def read_sheets(
    sheets: list[Sheet],
    source: Source,
    notes: list[str],
    *,
    semicolons: bool = False,
    mark: UUID | None = None,
) -> Imported:
    """Reads the sheets. A download mark in a header, as a CSV has, takes priority over `mark`."""
    mark = next(filter(None, [take_mark(sheet) for sheet in sheets]), mark)
    source = replace(source, answers=plain.with_sheet(sheets, source.answers))
    plain.refuse_other_layouts(sheets, source.answers)
    reader = _Reader(sheets, source.marked(mark), Spelling(source.answers, semicolons=semicolons))
    return replace(reader.read(notes, is_download=mark is not None), mark=mark)


class _Reader:
    """Reads the fields, intents and value tables first, because the other sheets' columns depend on them."""

    def __init__(self, sheets: list[Sheet], source: Source, spelling: Spelling) -> None:
        self.report, self.spelling, self.answers = Report(), spelling, source.answers
        self.all_sheets, self.sheets = sheets, assign(sheets, source.answers, self.report)
        self.is_plain = False
        self.base = source.base.document if source.base else {}
        self.param_keys = {key: None for rule in self.base.get("rules", []) for key in rule.get("params", {})}
        self.specs: dict[str, engine.TypeSpec] = {}
        self.is_declared = False
        self.frames: dict[str, Frame] = {}
        self.conditions: dict[tuple[str, type, str, str], engine.Cell | None] = {}

    def read(self, notes: list[str], *, is_download: bool) -> Imported:
        rules = self.sheets["rules"]
        self.is_plain = not is_download and plain.is_plain(rules, self.answers, self.base.get("actions", ()))
        if self.is_plain:
            self.sheets = {"rules": rules}
        document = self._sections([key for key in _FIRST if key in self.sheets])
        grids = self._grids(document.get("tables", {}))
        if not self.report.problems:
            report_unread(self.all_sheets, self.sheets, self.report)
        self.report.stop_if_any()
        self._learn_fields(self.base | document)
        known = set(self.specs)
        if self.is_plain:
            plain.rewrite_as_rules(rules, self.specs, self.answers, self.report)
        later = [table for table in tables().values() if table.key not in _FIRST]
        document |= self._sections([table.key for table in later if self._has_sheet_for(table)], grids)
        for name in grids:
            document["tables"][name]["rows"] = self._value_rows(name)
        from_base = self._from_base(document)
        document = from_base | self._settings() | document
        if not self.base and "policy" not in document:
            self._drop_citations(document)
        if not self.is_declared:
            self._declare_dates(document)
        elif added := [name for name in self.specs if name not in known]:
            self._declare_inputs(document, added)
            del from_base["fields"]
        if self.report.problems and not self.report.questions:
            self._add_engine_problems(document)
        self.report.stop_if_any()
        notes = [*notes, *self.report.notes, *self.spelling.remarks.made.values()]
        return Imported(document, notes, self._locate, from_base=list(from_base))

    def _drop_citations(self, document: Document) -> None:
        dropped = [rule.pop("cites") for rule in document.get("rules", ()) if "cites" in rule]
        if any(dropped):
            self.report.notes.append(
                "The file has no policy, so the clauses that its rules cite are left out."
            )

    def _has_sheet_for(self, table: Table) -> bool:
        return any(part.key in self.sheets for part in (table, *table.children))

    def _sections(self, keys: list[str], grids: dict[str, Table] | None = None) -> Document:
        parts = [part for key in keys for part in (tables()[key], *tables()[key].children)]
        frames = {table.key: self._frame(table) for table in parts if table.key in self.sheets}
        for name, grid in (grids or {}).items():
            frames[f"tables.{name}"] = self._frame(grid, f"tables.{name}")
        self.report.stop_if_any()
        self.frames |= frames
        self._observe(list(frames.values()))
        return {key: self._section(tables()[key]) for key in keys}

    def _frame(self, table: Table, key: str = "") -> Frame:
        fields = self.specs if self.is_declared and not self.is_plain else None
        answers = {} if self.is_plain else self.answers
        return frame_of(self.sheets[key or table.key], table, fields, self.param_keys, answers, self.report)

    def _grids(self, entries: dict[str, Entry]) -> dict[str, Table]:
        """Finds the sheet that holds each value table's rows, and returns its layout."""
        by_title, grids = {fold(sheet.title): sheet for sheet in self.all_sheets}, {}
        for name, entry in entries.items():
            frame, row = self.report.entries["tables", name][0]
            with self.report.at(frame.where(row, frame.nearest(SHEET))):
                if (title := entry.pop(SHEET[0], None)) is None:
                    if entry.get("value") is None:
                        raise engine.InvalidValue("give the table a `value`, or name the `sheet` of its rows")
                    continue
                if fold(title) not in by_title:
                    titles = (sheet.title for sheet in self.all_sheets)
                    raise engine.InvalidValue(engine.unknown("sheet", title, titles))
                self.sheets[f"tables.{name}"] = sheet = by_title[fold(title)]
                grids[name] = value_rows(sheet.title, entry.get("type"))
        return grids

    def _value_rows(self, name: str) -> list[Entry]:
        frame = self.frames[f"tables.{name}"]
        rows = dict(self._entries(frame))
        unused = engine.unused_row_ids({entry["id"] for entry in rows.values() if "id" in entry})
        for row, entry in rows.items():
            place = ("tables", name, "rows", entry.get("id") or entry.setdefault("id", next(unused)))
            self.report.entries.setdefault(place, []).append((frame, row))
        return list(rows.values())

    def _learn_fields(self, document: Document) -> None:
        intents = list(document.get("intents", ()))
        self.specs = {
            "intent": engine.TypeSpec.model_construct(type="enum" if intents else "string", values=intents)
        }
        self.is_declared = "fields" in document
        for name, field in document.get("fields", {}).items():
            try:
                self.specs.setdefault(name, engine.FieldSpec.model_validate(field))
            except ValidationError:
                self._add_engine_problems({"fields": {name: field}, "rules": []}, ("fields", name))
        for name, table in document.get("tables", {}).items():
            try:
                self.specs.setdefault(name, engine.field_of(engine.TableSpec.model_validate(table)))
            except ValidationError:
                self._add_engine_problems({"tables": {name: table}, "rules": []}, ("tables", name))
        self.report.stop_if_any()

    def _observe(self, frames: list[Frame]) -> None:
        """Looks at every cell before reading any, since one cell may show how another is meant."""
        by_field: dict[str, list[str]] = defaultdict(list)
        for frame in frames:
            for number, column in frame.columns.items():
                cells = [frame.sheet.rows[row].get(number) for row in frame.rows]
                distinct = {_identity(cell): cell for cell in cells if cell}.values()
                if column.kind == "condition":
                    by_field[column.path[-1]] += distinct
                for cell in distinct:
                    values.observe(column, cell, self.spelling)
        for name, typed in by_field.items():
            if name not in self.specs:
                kind, is_mixed = conditions.infer_type(typed)
                self.specs[name] = engine.TypeSpec.model_validate({"type": kind, "optional": True})
                if is_mixed:
                    self.report.notes.append(
                        f"The column {engine.quote(name)} has words in it, so it is all text."
                    )
            for cell in typed:
                conditions.observe(self.specs[name], cell, self.spelling)

    def _section(self, table: Table) -> Any:
        named: _Named = defaultdict(list)
        entries = (self._from_sheet if table.key in self.frames else self._parents_from_base)(table, named)
        for child in table.children:
            self._attach_children(child, table, named)
        if NAME not in table.columns:
            return entries
        return {entry.pop(NAME[0]): entry for entry in entries if NAME[0] in entry}

    def _from_sheet(self, table: Table, named: _Named) -> list[Entry]:
        frame, entries = self.frames[table.key], list[Entry]()
        for row, entry in self._entries(frame):
            label = entry.get(table.label_path[0])
            place = (table.key, label or f"#{len(entries) + 1}")
            if label and place in self.report.entries and table.label_path != ("name",):
                first = self.report.entries[place][0][1]
                where = frame.where(row, frame.nearest(table.label_path))
                self.report.add(where, f"{engine.quote(label)} is in row {first} too; change one")
                continue
            self.report.entries.setdefault(place, []).append((frame, row))
            named[entry.pop(REF[0], label)].append((entry, place))
            entries.append(entry)
        return entries

    def _parents_from_base(self, table: Table, named: _Named) -> list[Entry]:
        """Returns the base's entries, for a file that has only their prechecks or turns."""
        self.report.notes.append(f"The base supplies the {table.key}.")
        children, entries = {child.key for child in table.children}, []
        for label, entry in self._base_entries(table):
            entries.append({key: value for key, value in entry.items() if key not in children})
            named[label].append((entries[-1], (table.key, label)))
        return entries

    def _base_entries(self, table: Table) -> list[tuple[str, Entry]]:
        """Returns the base's entries with their names, as if read from the table's own sheet."""
        section = self.base.get(table.key, [])
        if isinstance(section, dict):
            return [(name, {NAME[0]: name} | entry) for name, entry in section.items()]
        return [(entry.get("name", ""), entry) for entry in section]

    def _attach_children(self, child: Table, table: Table, named: _Named) -> None:
        """Adds each row of a child's sheet to the entry that it names."""
        if child.key not in self.frames:
            kept = {
                label: stored[child.key] for label, stored in self._base_entries(table) if child.key in stored
            }
            for entry, (_, label) in chain.from_iterable(named.values()):
                if label in kept:
                    entry[child.key] = kept[label]
            outcome = "the base supplies them" if kept else f"the {table.key} have none"
            self.report.notes.append(f"There is no sheet {child.title}, so {outcome}.")
            return
        frame = self.frames[child.key]
        for row, entry in self._entries(frame):
            if (name := entry.pop(PARENT[0], None)) is None:
                continue
            with self.report.at(frame.where(row, frame.nearest(PARENT))):
                if name not in named:
                    raise engine.InvalidValue(engine.unknown(table.key[:-1], name, filter(None, named)))
                if len(named[name]) > 1:
                    raise engine.InvalidValue(
                        f"several {table.key} are called {engine.quote(name)}; rename one"
                    )
                parent, place = named[name][0]
                parent.setdefault(child.key, []).append(entry)
                self.report.entries[(*place, child.key, str(len(parent[child.key])))] = [(frame, row)]

    def _entries(self, frame: Frame) -> Iterator[tuple[int, Entry]]:
        # The action decides how a message is read, and a table's type how its value is. A group's own cell
        # comes before those below it.
        columns = sorted(frame.columns.items(), key=lambda pair: (len(pair[1].path), pair[1].path == VALUE))
        for row in frame.rows:
            cells, entry = frame.sheet.rows[row], dict[str, Any]()
            if cells.keys().isdisjoint(frame.columns):
                continue
            for number, column in columns:
                if number in cells:
                    self._fill(entry, column, cells[number], frame.where(row, number))
                elif column.required:
                    self.report.add(frame.where(row, number), "it is empty; fill it in, or remove the row")
            yield row, entry

    def _fill(self, entry: Entry, column: Column, cell: str, where: str) -> None:
        self.spelling.remarks.place = where
        with self.report.at(where):
            readable(cell)
            if column.path == VALUE and "type" in entry:
                column = column.holding(entry["type"])
            if column.kind == "condition":
                if condition := self._condition(column.path[-1], cell):
                    _put(entry, column.path, condition.to_data())
            elif column.path == NAME:
                entry[NAME[0]] = engine.check_name(values.read_value(column, cell, self.spelling))
            elif column.required or not values.is_blank(column, cell):
                _put(entry, column.path, values.read_value(column, cell, self.spelling, entry.get("action")))

    def _condition(self, name: str, cell: str) -> engine.Cell | None:
        key = (name, *_identity(cell))
        if key not in self.conditions:
            self.conditions[key] = conditions.read_condition(self.specs[name], cell, self.spelling)
        return self.conditions[key]

    def _settings(self) -> Document:
        if "settings" not in self.sheets:
            return {}
        frame, settings = self._frame(_SETTINGS), dict[str, Any]()
        columns = {fold(column.header): column for column in settings_columns().values()}
        at = {column.header: number for number, column in frame.columns.items()}
        for row in frame.rows if {"setting", "value"} <= at.keys() else ():
            cells = frame.sheet.rows[row]
            name, where = cells.get(at["setting"], ""), frame.where(row, at["value"])
            if column := columns.get(fold(name)):
                only_value = Frame(frame.sheet, frame.headers, {at["value"]: column})
                self.report.entries[column.path] = [(only_value, row)]
                if at["value"] in cells:
                    self._fill(settings, column, cells[at["value"]], where)
            else:
                self.report.add(frame.where(row, at["setting"]), engine.unknown("setting", name, columns))
        return settings

    def _from_base(self, document: Document) -> Document:
        """Returns the parts of the base for which the file has no sheet."""
        missing = {
            key: part
            for key, part in self.base.items()
            if key not in document and (key in tables() or "settings" not in self.sheets)
        }
        if sections := [key.replace("_", " ") for key in missing if key in tables() and missing[key]]:
            self.report.notes.append(f"The base supplies the {some(sections)}.")
        elif not self.is_declared and not self.is_plain:
            self.report.notes.append(
                "This is a bare table: its fields are inferred from its cells, and undeclared actions count "
                "as irreversible. Choose a base to use its fields and actions."
            )
        return missing

    def _declare_dates(self, document: Document) -> None:
        """Declares the fields of a bare table that compares dates, as a date is never inferred."""
        tested = {
            name
            for (name, *_), cell in self.conditions.items()
            if cell
            and self.specs[name].type == "date"
            and any(isinstance(t, engine.Range) for t in cell.terms)
        }
        if tested := tested - document.get("tables", {}).keys():
            fields = engine.inferred_fields(document)
            document["fields"] = fields | {name: fields[name] | {"type": "date"} for name in sorted(tested)}

    def _declare_inputs(self, document: Document, names: list[str]) -> None:
        """Adds a plain table's inputs to the fields of the base."""
        inferred = engine.inferred_fields({"rules": document["rules"]})
        added = {name: inferred[name] | {"type": self.specs[name].type} for name in names if name in inferred}
        document["fields"] = document["fields"] | added
        if added:
            self.report.notes.append(f"These inputs are new fields, from the context: {some(list(added))}.")

    def _add_engine_problems(self, document: Document, within: Path = ()) -> None:
        """Adds the engine's problems, so that one attempt shows all, but reports no cell twice."""
        known = {problem.place for problem in self.report.problems}
        try:
            engine.build(document)
        except engine.InvalidRulebook as error:
            for problem in error.problems:
                located = self.report.locate(problem)
                is_repeat = located.place in known or (
                    not within and problem.message.endswith("is required; add it")
                )
                if located is not problem and not is_repeat and problem.place[: len(within)] == within:
                    self.report.add(located.place[0], located.message)

    def _locate(self, problem: engine.Problem) -> engine.Problem:
        located = self.report.locate(problem)
        from_base = self.base.keys() - self.sheets.keys()
        if located is problem and from_base.intersection(problem.place[:1]):
            return engine.Problem((f"the base's {engine.describe_place(problem.place)}",), problem.message)
        return located


def _identity(cell: str) -> tuple[type, str, str]:
    """Returns a key that tells apart cells with the same text but a different stored type or format."""
    return type(cell), cell, "" if type(cell) is str else repr(vars(cell))


def _put(entry: Entry, path: Path, value: Any) -> None:
    for key in path[:-1]:
        entry = entry.setdefault(key, {})
        if not isinstance(entry, dict):
            raise engine.InvalidValue(
                f"the cell under {engine.quote(key)} contradicts this one; empty one of the two"
            )
    if path[-1] in entry:
        raise engine.InvalidValue("this is given twice; keep one")
    entry[path[-1]] = value
