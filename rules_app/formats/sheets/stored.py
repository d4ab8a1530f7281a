"""Turns what a workbook stores, whatever its format, into the cells of a `Sheet`."""

import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from openpyxl.utils.escape import unescape

from rules_app import engine

from .sheet import MAX_CELLS, Sheet, StoredDate, StoredFlag, StoredNumber, Unreadable, error_value
from .texts import tidy

MAX_SHEETS = 1000
MAX_CHARACTERS = 100_000_000
NO_RESULT = "its formula has no stored result; open the file in a spreadsheet and save it, or type the value"

_FORMAT_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.|[_*].')


def check_sheet_count(count: int) -> None:
    if count > MAX_SHEETS:
        raise engine.InvalidValue(f"it has more than {MAX_SHEETS:,} sheets")


class Cells:
    """Keeps the cells of one workbook within its limits."""

    def __init__(self) -> None:
        self.merged_count = self.characters = 0

    def count(self, characters: int) -> None:
        """Counts a text for every cell that shows it, since a shared or merged text is stored only once."""
        self.characters += characters
        if self.characters > MAX_CHARACTERS:
            raise engine.InvalidValue(f"its cells hold more than {MAX_CHARACTERS:,} characters")

    def unmerge(self, sheet: Sheet, merges: list[Any]) -> None:
        """Copies a merged range's value to each of its cells. A range alone in its row is a heading."""
        for left, top, right, _ in merges:
            if right > left and sheet.rows.get(top, {}).keys() == {left}:
                del sheet.rows[top]
                sheet.headings.append(top)
        for left, top, right, bottom in merges:
            if value := sheet.rows.get(top, {}).get(left):
                columns, rows = range(left, right + 1), range(top, bottom + 1)
                self.merged_count += (size := max(len(columns), 1) * len(rows))
                if self.merged_count > MAX_CELLS:
                    raise engine.InvalidValue(f"its merged ranges cover more than {MAX_CELLS:,} cells")
                self.count(size * len(value))
                for number in filter(sheet.rows.__contains__, rows):
                    sheet.add(number, dict.fromkeys(columns, value))


def cell_text(value: Any, data_type: str, number_format: str) -> str:
    """`data_type` is openpyxl's letter for it."""
    if value is None:
        return ""
    match data_type:
        case "e":
            return error_value(value)
        case "b":
            return StoredFlag("true" if value else "false")
        case "d":
            return _date(value, number_format)
        case "n":
            return _number(value, number_format)
    if "_x" in value:
        # An escaped emoji is two escapes, one for each half of its surrogate pair.
        value = unescape(value).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        if engine.scrub(value) != value:
            return Unreadable("it holds a character that is not valid text; type it again")
    return tidy(value)


def _number(value: float, number_format: str) -> str:
    """Rounds away floating-point error: the sum 0.1 + 0.7 is stored as 0.7999999999999999."""
    number = Decimal(repr(value))
    if not number.is_finite():
        return Unreadable("its number is too large; type it again")
    if isinstance(value, float):
        shown = Decimal(f"{value:.15g}")
        number = shown if len(shown.as_tuple().digits) <= 13 or shown == number else number
    cell = StoredNumber(format(number, "f"))
    cell.is_percent = "%" in _FORMAT_LITERAL.sub("", number_format).partition(";")[0]
    if re.fullmatch("0{2,}", number_format) and cell.isdigit() and len(cell) < len(number_format):
        cell.padded = cell.zfill(len(number_format))
    return cell


def _date(value: object, number_format: str) -> str:
    if not isinstance(value, date) or (isinstance(value, datetime) and value.time() != time()):
        return Unreadable(
            "it holds a time of day; type a date alone, or format the cell as text and type it again"
        )
    cell = StoredDate(value.isoformat()[:10])
    cell.is_shown_as_iso = number_format.replace("\\", "").lower().startswith("yyyy-mm-dd")
    return cell
