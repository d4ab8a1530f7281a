"""A rulebook's rules as CSV."""

from uuid import UUID

from rules_app import engine

from .exchange import Document, Exported, Imported, Source, refusal
from .marks import write_mark
from .sheets.delimited import parse, write_line
from .sheets.reading import read_sheets
from .sheets.writing import Writer
from .text import text_of


def read(source: Source) -> Imported:
    if source.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise refusal(source.name, "it is a workbook, not CSV; save it as .xlsx or as CSV")
    notes: list[str] = []
    sheet, separator = parse(text_of(source, notes), source.name)
    return read_sheets([sheet], source, notes, semicolons=separator in ";；")


def write(document: Document, mark: UUID | None) -> Exported:
    """Without the byte order mark, Excel does not read UTF-8.

    The mark heads an empty last column, where it outlasts any sorting and deleting of rows.
    """
    page = Writer(document).rules()
    lines = [page.headers, *page.rows]
    if mark:
        lines = [[*page.headers, write_mark(mark)], *([*row, ""] for row in page.rows)]
    content = "".join(map(write_line, lines)).encode("utf-8-sig")
    sections = (*engine.NAMED_SECTIONS, *engine.LISTED_SECTIONS)
    lost = dict.fromkeys(
        key.replace("_", " ") if key in sections else "settings"
        for key, part in document.items()
        if part and key not in ("format", "rules")
    )
    note = (
        f"A CSV holds only the rules. It leaves out the {', '.join(lost)}. "
        "Import it with this rulebook as its base, or use XLSX, which holds everything."
    )
    return Exported(content, [note] if lost else [])
