"""Finds which sheet holds each part of the rulebook, and each sheet's header row, columns and entries."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import partial
from itertools import islice
from uuid import UUID

from rules_app import engine

from ..exchange import read_mark, refusal
from .doubts import Doubt
from .headers import MAX_TITLE_ROWS, Headers, header_row
from .layout import Path, Table, tables
from .report import Frame, Report
from .sheet import Sheet, letters, readable, some
from .texts import MAX_HEADER, fold

MAX_QUESTIONS = 50

# A byte order mark, read as Windows-1252 or as GBK.
_GARBLED_BOMS = ("ï»¿", "锘")


def assign(sheets: list[Sheet], answers: Mapping[str, str], report: Report) -> dict[str, Sheet]:
    """Returns the sheets by the rulebook key that each holds. The sheet of rules may have any name."""
    found = {fold(sheet.title): sheet for sheet in reversed(sheets) if fold(sheet.title) in _keys()}
    if chosen := next((sheet for sheet in sheets if sheet.title == answers.get("sheet")), None):
        found = {key: sheet for key, sheet in found.items() if sheet is not chosen} | {"rules": chosen}
    elif len(sheets) == 1 and "sheet" not in answers:
        return {"rules": sheets[0]}
    others = [sheet for sheet in sheets if sheet.rows and not any(sheet is part for part in found.values())]
    if "rules" not in found or ("sheet" in answers and not chosen):
        with report.at("the workbook"):
            found["rules"] = _rules_sheet(sheets if "sheet" in answers else others, "sheet" in answers)
        report.stop_if_any()
    return found


def report_unread(sheets: list[Sheet], found: Mapping[str, Sheet], report: Report) -> None:
    """Notes each sheet that holds no part of the rulebook. A near miss of a part's name is a fault."""
    missing, read = [key for key in _keys() if key not in found], set(map(id, found.values()))
    for sheet in (sheet for sheet in sheets if sheet.rows and id(sheet) not in read):
        if close := get_close_matches(fold(sheet.title), missing, 1, 0.85):
            meant = close[0].replace("_", " ").capitalize()
            report.add(
                sheet.label,
                f"did you mean {meant}? Rename the sheet to have it read, or give it a less similar name",
            )
        else:
            report.notes.append(f"The {sheet.label} was not read.")


def _keys() -> list[str]:
    return ["settings", *(part.key for table in tables().values() for part in (table, *table.children))]


def take_mark(sheet: Sheet) -> UUID | None:
    """Finds the download mark in a header, and removes it from that row and any repeats of the row."""
    for top in islice(sorted(sheet.rows), MAX_TITLE_ROWS):
        for number, cell in sheet.rows[top].items():
            if mark := read_mark(cell):
                for row in [row for row, cells in sheet.rows.items() if cells.get(number) == cell]:
                    del sheet.rows[row][number]
                sheet.rows = {row: cells for row, cells in sheet.rows.items() if cells}
                return mark
    return None


def _rules_sheet(sheets: list[Sheet], must_ask: bool) -> Sheet:
    if not sheets:
        raise refusal("the workbook", "it has no sheet of rules")
    likely = [sheet for sheet in sheets if _has_actions(sheet) and not sheet.hidden] or sheets
    if len(likely) == 1 and not must_ask:
        return likely[0]
    choices = {sheet.title: f"the {sheet.label}" for sheet in likely}
    raise Doubt("sheet", "which sheet holds the rules?", choices)


def _has_actions(sheet: Sheet) -> bool:
    number = header_row(sheet, tables()["rules"])
    return number is not None and "action" in map(fold, sheet.rows[number].values())


def frame_of(
    sheet: Sheet,
    table: Table,
    fields: Mapping[str, engine.TypeSpec] | None,
    keys: Iterable[str],
    answers: Mapping[str, str],
    report: Report,
) -> Frame:
    """Reads a sheet's header row, and finds the rows that hold entries. Problems go to `report`."""
    _drop_garbled_bom(sheet)
    top = header_row(sheet, table)
    if top is None:
        if table.key == "rules":
            report.add(sheet.where(1, 1), "it is empty; it needs a header row with `id` and `action`")
        return Frame(sheet)
    row = dict(sorted(sheet.rows[top].items()))
    frame, headers, asked = Frame(sheet, row), Headers(table, row, fields, keys), len(report.questions)
    frame.rows = [
        number for number in sorted(sheet.rows) if number > top and not _repeats_header(sheet, number, top)
    ]
    taken: dict[Path, int] = {}
    for number, header in row.items():
        if len(report.questions) >= MAX_QUESTIONS:
            break
        with report.at(sheet.where(top, number)):
            if len(header) > MAX_HEADER:
                raise engine.InvalidValue(f"{engine.quote(header)} is too long for a header")
            key = f"column:{'' if table.key == 'rules' else f'{table.title}!'}{readable(header)}"
            column = headers.column(number, key, answers, partial(_enum_for, frame, number, fields or {}))
            if column is None:
                report.notes.append(f"The column {engine.quote(header)} of {sheet.label} was left out.")
            elif (earlier := taken.setdefault(column.path, number)) != number:
                raise engine.InvalidValue(
                    f"column {letters(earlier)} is {engine.quote(column.header)} too; keep one, "
                    "or if one is a field, put `when.` before its header"
                )
            else:
                frame.columns[number] = column
    if len(report.questions) == asked:
        _check_columns(frame, table, top, report)
    _add_notes(frame, top, report)
    return frame


def _drop_garbled_bom(sheet: Sheet) -> None:
    """Handles a UTF-8 file that was opened in another encoding and saved again.

    Only ASCII text survives that, so the file is refused if it holds anything else.
    """
    if (first := sheet.rows.get(1, {}).get(1, "")).startswith(_GARBLED_BOMS):
        sheet.rows[1][1] = first.removeprefix(_GARBLED_BOMS[0])
        if not all(cell.isascii() for row in sheet.rows.values() for cell in row.values()):
            raise refusal(
                sheet.where(1, 1),
                "it was made from a UTF-8 file that was opened in another encoding, which garbles its text; "
                "import that file itself, or open it as UTF-8",
            )


def _enum_for(frame: Frame, number: int, fields: Mapping[str, engine.TypeSpec]) -> str | None:
    """Returns the enum field that has all the values in a column's first cells, if exactly one does."""
    cells = (frame.sheet.rows[row].get(number, "") for row in frame.rows[:100])
    words = {word.strip() for cell in cells for word in re.split("[,，()]", cell)} - {"", "-", "not", "null"}
    fitting = [name for name, spec in fields.items() if words and words <= {*spec.values}]
    return fitting[0] if len(fitting) == 1 else None


def _repeats_header(sheet: Sheet, number: int, top: int) -> bool:
    """Whether a row is the header again: merged over two rows, or repeated further down."""
    return len(sheet.rows[top]) > 1 and sheet.rows[number] == sheet.rows[top]


def _check_columns(frame: Frame, table: Table, top: int, report: Report) -> None:
    present = {column.path for column in frame.columns.values()}
    for column in table.columns.values():
        if column.required and column.path not in present:
            message = f"no column is headed {engine.quote(column.header)}; add it, or correct its header"
            report.add(frame.sheet.where(top, max(frame.headers) + 1), message)
    headless = {
        n: row for row in reversed(frame.rows) for n in frame.sheet.rows[row] if n not in frame.headers
    }
    for number, row in sorted(headless.items()):
        report.add(
            frame.sheet.where(row, number),
            f"{engine.quote(frame.sheet.rows[row][number])} is under no header; give its column a header, or "
            "remove it. In a CSV, a cell that holds the separator needs double quotes around it",
        )


def _add_notes(frame: Frame, top: int, report: Report) -> None:
    sheet = frame.sheet
    hidden = [
        letters(number) for number in frame.columns if any(number in span for span in sheet.hidden_columns)
    ]
    lists: dict[str, list[int] | list[str]] = {
        "rows were skipped as titles or headings": sorted(
            [n for n in sheet.rows if n < top] + sheet.headings
        ),
        "rows are hidden, and were read like the others": [n for n in frame.rows if n in sheet.hidden_rows],
        "columns are hidden, and were read like the others": hidden,
    }
    report.notes += [
        f"In {sheet.label}, these {what}: {some(items)}." for what, items in lists.items() if items
    ]
