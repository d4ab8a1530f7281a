"""Reads the sheets of an XLSX file with openpyxl.

It calls openpyxl's workbook and row parsers, not `load_workbook`. That function makes an object for every
cell of a merged range, so a small file can use up all memory. Its read-only mode hides merged cells, hidden
rows and whether a formula has a stored result.
"""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, VALUE_TAG, WorkSheetParser

from rules_app import engine

from .archive import Archive
from .sheet import Sheet, Unreadable
from .stored import NO_RESULT, Cells, cell_text, check_sheet_count

# openpyxl lacks the date formats that Chinese, Japanese and Korean spreadsheets have built in.
_FORMATS = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy/m/d") | dict(BUILTIN_FORMATS)
# openpyxl reports this flag as set when it is absent, as it is in every file that Excel saves.
_UNCALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


def read_workbook(content: bytes) -> list[Sheet]:
    """Raises `engine.InvalidValue`, or `engine.InvalidRulebook` if a sheet is too large."""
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
        self.cells = Cells()

    def sheets(self) -> Iterator[Sheet]:
        check_sheet_count(len(self.index.sheets))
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
        self.cells.unmerge(sheet, merges)

    def parse_cell(self, element: Element) -> dict[str, Any]:
        """Adds `text`, the cell as a `Sheet` holds it, to what openpyxl has read."""
        cell: dict[str, Any] = super().parse_cell(element)
        if element.find(FORMULA_TAG) is not None and self._lacks_result(element):
            return cell | {"text": Unreadable(NO_RESULT)}
        text = cell_text(cell["value"], cell["data_type"], self.formats.get(cell["style_id"], "General"))
        self.cells.count(len(text))
        return cell | {"text": text}

    def _lacks_result(self, cell: Element) -> bool:
        result = cell.findtext(VALUE_TAG)
        if result == "0":  # A program that cannot calculate stores 0, and asks Excel to calculate on loading.
            return bool(self.is_uncalculated)
        return not result and cell.get("t") != "inlineStr" and (cell.get("t"), result) != ("str", "")
