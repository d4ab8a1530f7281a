"""Reads and writes a whole rulebook as an XLSX workbook. It reads XLS and ODS workbooks too."""

import re
from collections import defaultdict
from dataclasses import replace
from uuid import UUID

from .exchange import Document, Exported, Imported, Source, read_mark, refusal, write_mark
from .sheets import other_workbooks
from .sheets.doubts import AS_WRITTEN
from .sheets.reader import read_sheets
from .sheets.sheet import Page, Sheet, Unreadable
from .sheets.stored import MAX_SHEETS
from .sheets.workbook import read_workbook
from .sheets.workbook_writer import CHOICES, write_workbook
from .sheets.writer import Writer

# A text that is too long for a cell is stored in pieces on this sheet, and the cell points to it.
_LONG_TEXTS = "Long texts"
_MAX_CELL_LENGTH = 32_767
_PIECE = 15_000
_POINTER = re.compile(rf"\(see {_LONG_TEXTS}, ([0-9]+)\)")

_BOTH_ENDS = "Both ends of a range (a comma means “or”)"
_ORIGIN = "Downloaded from"
_HELP = Page(
    "How to edit",
    ["to say", "type"],
    [
        ["Which rule wins", "Put it higher. The first rule whose cells all match wins."],
        ["Any value", "Nothing, or -"],
        ["One of several values", "paid, shipped"],
        ["Any other value", "not(paid, shipped)"],
        ["A range of numbers or dates", "> 500   <= 2026-12-31   [1..5)"],
        [_BOTH_ENDS, ">= 10 and <= 50   between 10 and 50"],
        ["No value, for an optional field", "null"],
        ["Text that holds a comma, or looks like a number", 'Put it in double quotes: "007"'],
        ["What the customer is told", "Write it under params.content. {field} inserts a value."],
        ["A condition on another field", "Add the field on the sheet Fields, and a column with its name."],
        ["Another constant for the action", "Add a column headed params. and its name."],
        [
            "A fee, a limit or an allowance",
            "Change it on the sheet Tables, or on the sheet named there.",
        ],
        ["A new value table", "Add it on the sheet Tables. Head its sheet with field names and value."],
        ["An intent's examples", "One on each line. Alt+Enter starts a new line in a cell."],
    ],
)


def read(source: Source) -> Imported:
    is_other = other_workbooks.recognises(source.content)
    sheets = other_workbooks.read(source.content) if is_other else read_workbook(source.content)
    _restore_long_texts(sheets)
    if _is_from_first_release(sheets):
        source = replace(source, answers={**source.answers, "cell": AS_WRITTEN})
    helper_sheets = (CHOICES, _LONG_TEXTS, _HELP.title, _ORIGIN)
    cells = (cell for s in sheets if s.title == _ORIGIN for row in s.rows.values() for cell in row.values())
    mark = next(filter(None, map(read_mark, cells)), None)
    return read_sheets([sheet for sheet in sheets if sheet.title not in helper_sheets], source, [], mark=mark)


def _is_from_first_release(sheets: list[Sheet]) -> bool:
    """Whether version 0.1.0 exported the workbook, which its help sheet shows.

    That version wrote doubtful cells with no quotes or `any of`, so they are kept as written.
    """
    pages = (sheet.rows.values() for sheet in sheets if sheet.title == _HELP.title)
    return any(all(row.get(1) != _BOTH_ENDS for row in rows) for rows in pages)


def write(document: Document, mark: UUID | None) -> Exported:
    pages = list(Writer(document).pages())
    pages += [*_set_aside_long_texts(pages), _HELP]
    if mark:
        explanation = "Keep this sheet. It lets an upload merge your edits with those made since."
        pages.append(Page(_ORIGIN, [explanation], [[write_mark(mark)]], hidden=True))
    if len(pages) >= MAX_SHEETS:
        raise refusal("tables", f"they would take more than {MAX_SHEETS:,} sheets; use YAML")
    return Exported(write_workbook(pages))


def _set_aside_long_texts(pages: list[Page]) -> list[Page]:
    """Replaces each over-long text with a pointer, and returns the sheet of pieces, if any."""
    pieces: list[list[str]] = []
    for row in (row for page in pages for row in page.rows):
        for index, text in enumerate(row):
            is_too_long = len(text) > _PIECE and len(text.encode("utf-16-le")) > 2 * _MAX_CELL_LENGTH
            if is_too_long or _POINTER.fullmatch(text):
                key = str(len(pieces) + 1)
                # The brackets keep spaces at the ends of a piece.
                pieces += [[key, f"[{text[at : at + _PIECE]}]"] for at in range(0, len(text), _PIECE)]
                row[index] = f"(see {_LONG_TEXTS}, {key})"
    return [Page(_LONG_TEXTS, ["text", "piece"], pieces)] if pieces else []


def _restore_long_texts(sheets: list[Sheet]) -> None:
    """Replaces each pointer with its text. A text can be used by only one cell."""
    pieces = defaultdict(list)
    for row in (row for sheet in sheets if sheet.title == _LONG_TEXTS for row in sheet.rows.values()):
        pieces[row.get(1)].append(row.get(2, "")[1:-1])
    for row in (row for sheet in sheets if sheet.title != _LONG_TEXTS for row in sheet.rows.values()):
        for number, cell in row.items():
            if found := _POINTER.fullmatch(cell):
                missing = Unreadable(
                    f"the sheet {_LONG_TEXTS} has no text {found[1]}, or another cell already uses it"
                )
                row[number] = "".join(pieces.pop(found[1], [])) or missing
