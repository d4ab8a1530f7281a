"""Reads the sheets of an XLSX file with openpyxl.

It calls openpyxl's workbook and row parsers, not `load_workbook`. That function makes an object for every
cell of a merged range, so a small file can use up all memory. Its read-only mode hides merged cells, hidden
rows and whether a formula has a stored result.
"""

import io
import re
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import Element

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, VALUE_TAG, WorkSheetParser

from rules_app import engine

from .archive import Archive
from .sheet import MAX_CELLS, Sheet, StoredDate, StoredFlag, StoredNumber, Unreadable, error_value
from .texts import tidy

MAX_SHEETS = 200
MAX_CHARACTERS = 100_000_000

# openpyxl lacks the date formats that Chinese, Japanese and Korean spreadsheets have built in.
_FORMATS = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy/m/d") | dict(BUILTIN_FORMATS)
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.|[_*].')
# openpyxl reports this flag as set when it is absent, as it is in every file that Excel saves.
_UNCALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_NO_RESULT = "its formula has no stored result; open the file in a spreadsheet and save it, or type the value"


def read_workbook(content: bytes) -> list[Sheet]:
    """Raises `engine.InvalidValue`, or `engine.InvalidRulebook` if a sheet is too large."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise engine.InvalidValue("it has a password, or is an old .xls file; save it as a plain .xlsx")
    try:
        return list(_WorkbookReader(content).sheets())
    except (engine.InvalidValue, engine.InvalidRulebook):
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise engine.InvalidValue(
            "it is not an XLSX workbook, or is damaged; save it again as .xlsx"
        ) from error


class _WorkbookReader(WorkSheetParser):
    def __init__(self, content: bytes) -> None:
        package = ExcelReader(io.BytesIO(content), keep_links=False)
        package.archive = self.archive = Archive(content)
        package.read_manifest()
        package.read_workbook()
        index: Any = package.parser
        self.index = index
        parts = {link.Type.rpartition("/")[2]: link.target for link in index.rels.values()}
        # openpyxl's own reader of shared strings deletes every `x005F_` from them.
        shared = self.archive.elements(parts["sharedStrings"], "si") if "sharedStrings" in parts else ()
        strings = [Text.from_tree(element).content for element in shared]  # type: ignore[arg-type, union-attr]
        self.formats = self._number_formats(parts["styles"]) if "styles" in parts else {}
        date_codes = set(filter(is_date_format, set(self.formats.values())))
        dates = {style for style, code in self.formats.items() if code in date_codes}
        super().__init__("", strings, data_only=True, epoch=package.wb.epoch, date_formats=dates)
        self.is_uncalculated = _UNCALCULATED.search(self.archive.read(self.index.workbook_part_name))
        self.merged_count = self.characters = 0

    def sheets(self) -> Iterator[Sheet]:
        if len(self.index.sheets) > MAX_SHEETS:
            raise engine.InvalidValue(f"it has more than {MAX_SHEETS} sheets")
        for entry, link in self.index.find_sheets():
            if link.Type.endswith("/worksheet"):
                sheet = Sheet(entry.name, f"sheet {entry.name}", hidden=entry.state != "visible")
                self._fill(sheet, link.target)
                yield sheet

    def _number_formats(self, part: str) -> dict[int, str]:
        """Returns each style's number format. openpyxl's stylesheet would fail on an unusual font or fill."""
        codes, styles = dict(_FORMATS), []
        for element in self.archive.elements(part, "numFmts", "cellXfs"):
            ids = [int(child.get("numFmtId", 0)) for child in element]
            if element.tag.endswith("numFmts"):
                codes.update(zip(ids, (child.get("formatCode", "")[:255] for child in element), strict=True))
            else:
                styles = ids
        return {style: codes.get(number, "General") for style, number in enumerate(styles)}

    def _fill(self, sheet: Sheet, part: str) -> None:
        self.row_counter, merges = 0, []
        for element in self.archive.elements(part, "row", "col", "mergeCell"):
            is_hidden = element.get("hidden") in ("1", "true")
            if element.tag == ROW_TAG:
                number, cells = self.parse_row(element)  # type: ignore[arg-type]
                self.row_dimensions.clear()
                sheet.add(number, {cell["column"]: cell["text"] for cell in cells if cell["text"]})
                if is_hidden:
                    sheet.hidden_rows.add(number)
            elif element.tag.endswith("mergeCell"):
                merges.append(range_boundaries(element.attrib["ref"]))
            elif is_hidden:
                sheet.hidden_columns.append(range(int(element.get("min", 0)), int(element.get("max", 0)) + 1))
        self._unmerge(sheet, merges)

    def parse_cell(self, element: Element) -> dict[str, Any]:
        """Adds `text`, the cell as a `Sheet` holds it, to what openpyxl has read."""
        cell: dict[str, Any] = super().parse_cell(element)
        if element.find(FORMULA_TAG) is not None and self._lacks_result(element):
            return cell | {"text": Unreadable(_NO_RESULT)}
        text = _cell_text(cell["value"], cell["data_type"], self.formats.get(cell["style_id"], "General"))
        self._count(len(text))
        return cell | {"text": text}

    def _lacks_result(self, cell: Element) -> bool:
        result = cell.findtext(VALUE_TAG)
        if result == "0":  # A program that cannot calculate stores 0, and asks Excel to calculate on loading.
            return bool(self.is_uncalculated)
        return not result and cell.get("t") != "inlineStr" and (cell.get("t"), result) != ("str", "")

    def _count(self, characters: int) -> None:
        """Counts a text for every cell that shows it, since a shared or merged text is stored only once."""
        self.characters += characters
        if self.characters > MAX_CHARACTERS:
            raise engine.InvalidValue(f"its cells hold more than {MAX_CHARACTERS:,} characters")

    def _unmerge(self, sheet: Sheet, merges: list[Any]) -> None:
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
                self._count(size * len(value))
                for number in filter(sheet.rows.__contains__, rows):
                    sheet.add(number, dict.fromkeys(columns, value))


def _cell_text(value: Any, data_type: str, number_format: str) -> str:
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
