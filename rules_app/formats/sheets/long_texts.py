"""A workbook's cell holds 32,767 characters. A longer text stands in pieces on a sheet of its own."""

import re
from collections import defaultdict

from .sheet import Page, Sheet, Unreadable

TITLE = "Long texts"

_MOST = 32_767
_PIECE = 15_000
_POINTER = re.compile(rf"\(see {TITLE}, ([0-9]+)\)")


def set_aside(pages: list[Page]) -> list[Page]:
    """Leaves a pointer in each such cell, and gives the sheet of pieces if there are any."""
    pieces: list[list[str]] = []
    for row in (row for page in pages for row in page.rows):
        for index, text in enumerate(row):
            if (len(text) > _PIECE and len(text.encode("utf-16-le")) > 2 * _MOST) or _POINTER.fullmatch(text):
                key = str(len(pieces) + 1)
                # The brackets keep spaces at the ends of a piece.
                pieces += [[key, f"[{text[at : at + _PIECE]}]"] for at in range(0, len(text), _PIECE)]
                row[index] = f"(see {TITLE}, {key})"
    return [Page(TITLE, ["text", "piece"], pieces)] if pieces else []


def put_back(sheets: list[Sheet]) -> None:
    """Each text is put back once."""
    pieces = defaultdict(list)
    for row in (row for sheet in sheets if sheet.title == TITLE for row in sheet.rows.values()):
        pieces[row.get(1)].append(row.get(2, "")[1:-1])
    for row in (row for sheet in sheets if sheet.title != TITLE for row in sheet.rows.values()):
        for number, cell in row.items():
            if found := _POINTER.fullmatch(cell):
                lacking = Unreadable(
                    f"the sheet {TITLE} has no text {found[1]}, or another cell has taken it"
                )
                row[number] = "".join(pieces.pop(found[1], [])) or lacking
