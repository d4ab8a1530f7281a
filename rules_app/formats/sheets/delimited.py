"""Reads and writes a sheet as text with separators, as in a CSV file."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rules_app import engine

from ..exchange import refusal
from .headers import FIXED, MAX_TITLE_ROWS
from .sheet import Sheet, error_value
from .texts import fold, tidy

SEPARATORS = ",;\t|，；"
MAX_LINES = 1_048_576

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)
_ERROR = re.compile(
    r"#(N/A|NV|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|WERT|BEZUG|ZAHL)!|NAME\?)|#{4,}|Err:5\d\d"
)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")


def parse(text: str, label: str) -> tuple[Sheet, str]:
    """Returns the sheet and its separator: the one in a `sep=` line, or else the best for a header row."""
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if declared := _DECLARED.match(text):
        text, separator = text[declared.end() :], declared[1]
        if separator not in SEPARATORS + ":":
            raise refusal(label, f"{engine.quote(separator)} cannot be the separator; use a comma")
    else:
        separator = max(SEPARATORS, key=lambda candidate: _header_score(text[:200_000], candidate))
    sheet, number = Sheet(label, label), 0
    try:
        for number, cells in enumerate(records(text, separator), 1):
            if number > MAX_LINES:
                raise refusal(sheet.where(number), f"a file may have at most {MAX_LINES:,} lines")
            if any(cells):
                sheet.add(
                    number, {n: read for n, cell in enumerate(cells, 1) if cell and (read := read_cell(cell))}
                )
    except csv.Error:
        raise refusal(
            sheet.where(number + 1),
            "a quotation mark is never closed, or text follows the closing one; "
            "inside a cell, write each quotation mark twice",
        ) from None
    return sheet, separator


def records(text: str, separator: str, *, strict: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), engine.MAX_FILE_BYTES))
    if re.search(r'" +(?:[\r\n]|\Z|' + (mark := re.escape(separator)) + ")", text):
        # The csv module skips spaces before a quoted cell, but not those after it.
        text = re.sub(rf'(?<![^{mark}\r\n])( *"[^"]*+(?:""[^"]*+)*+") *', r"\1", text)
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )


def _header_score(text: str, separator: str) -> tuple[int, int, int]:
    """Scores a separator by the most known headers in an early row, and then by rows of equal width."""
    known, widths = 0, Counter[int]()
    with suppress(csv.Error):
        for cells in islice(filter(any, records(text, separator, strict=False)), MAX_TITLE_ROWS):
            known = max(known, len({fold(cell) for cell in cells if len(cell) < 100} & {*FIXED}))
            widths[len(cells)] += len(cells) > 1
    return known, *max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def read_cell(cell: str) -> str:
    """Tidies a cell, undoes the escaping of formulas, and marks a spreadsheet's error as unreadable."""
    cell = tidy(cell)
    if cell.startswith("'") and _is_formula_or_error(cell.lstrip("'")):
        return cell[1:]
    if cell.startswith("=") and (kept := _KEPT_AS_TEXT.fullmatch(cell)):
        return tidy(kept[1])
    return error_value(cell) if _ERROR.fullmatch(cell) else cell


def write_line(cells: list[str]) -> str:
    return ",".join(map(_write_cell, cells)) + "\r\n"


def _write_cell(cell: str) -> str:
    """Escapes a formula with an apostrophe, and quotes a cell that holds any common separator."""
    if _is_formula_or_error(cell.lstrip("'")):
        cell = f"'{cell}"
    return '"' + cell.replace('"', '""') + '"' if re.search('[,;|，；\t\r\n"]', cell) else cell


def _is_formula_or_error(text: str) -> bool:
    """Whether a spreadsheet would treat the text as a formula or an error value."""
    first = next((c for c in text if unicodedata.category(c) not in ("Zs", "Cc", "Cf")), " ")
    is_formula = unicodedata.normalize("NFKC", first)[0] in "=+-@" and not _NEGATIVE.fullmatch(text)
    return is_formula or bool(_ERROR.fullmatch(text))
