"""Reads and writes a rulebook's rules as CSV."""

import re
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from rules_app import engine

from .exchange import WORKBOOK_STARTS, Document, Exported, Imported, Source, Unclear, refusal, write_mark
from .sheets.delimited import parse, write_line
from .sheets.doubts import AS_WRITTEN
from .sheets.reader import read_sheets
from .sheets.writer import Writer
from .text import text_of

# Version 0.1.0 exported doubtful cells with no quotes or `any of`, under such a header and with no mark.
_EXPORTED_HEADER = re.compile(
    rb"\xef\xbb\xbfid,name,[^\r\n]*action,confirm,approval,fallback,params\.[^\r\n]*\r\n"
)


def read(source: Source) -> Imported:
    """Reads a CSV. An unedited export of version 0.1.0 keeps its doubtful cells without asking."""
    try:
        return _read(source)
    except Unclear:
        if _EXPORTED_HEADER.match(source.content):
            with suppress(engine.InvalidRulebook):
                kept = _read(replace(source, answers={**source.answers, "cell": AS_WRITTEN}))
                if not kept.mark and (not source.base or _has_cells_of(source.base, kept.document)):
                    return kept
        raise


def _has_cells_of(base: engine.Rulebook, document: Document) -> bool:
    """Whether each rule's cells equal the base's. If not, somebody may have edited the export."""
    stored = {rule["id"]: rule.get("when") for rule in base.document["rules"]}
    return all(rule.get("when") == stored.get(rule["id"]) for rule in document["rules"])


def _read(source: Source) -> Imported:
    if source.content.startswith(WORKBOOK_STARTS):
        raise refusal(source.name, "it is a workbook, not CSV; give it its own ending, or save it as CSV")
    notes: list[str] = []
    sheet, separator = parse(text_of(source, notes), source.name)
    return read_sheets([sheet], source, notes, semicolons=separator in ";；")


def write(document: Document, mark: UUID | None) -> Exported:
    """Writes the rules as UTF-8 with a byte order mark, which Excel needs to recognise the encoding.

    The download mark is the header of an empty last column, where sorting or deleting rows cannot lose it.
    """
    page = Writer(document).rules()
    lines = [page.headers, *page.rows]
    if mark:
        lines = [[*page.headers, write_mark(mark)], *([*row, ""] for row in page.rows)]
    content = "".join(map(write_line, lines)).encode("utf-8-sig")
    sections = (*engine.NAMED_SECTIONS, *engine.LISTED_SECTIONS)
    omitted = dict.fromkeys(
        key.replace("_", " ") if key in sections else "settings"
        for key, part in document.items()
        if part and key not in ("format", "rules")
    )
    note = (
        f"A CSV holds only the rules. It leaves out the {', '.join(omitted)}. "
        "Import it with this rulebook as its base, or use XLSX, which holds everything."
    )
    return Exported(content, [note] if omitted else [])
