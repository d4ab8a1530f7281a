"""Writes sheets as an XLSX file. Every cell is text, so that none is run as a formula or converted."""

import io
import re
from collections.abc import Sequence
from copy import copy
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from .sheet import Page, letters

CHOICES = "Choices"

_SPARE_ROWS = 1000
_LONGEST_CHOICE = 255


def write_workbook(pages: list[Page]) -> bytes:
    book = Workbook(write_only=True)
    lists: dict[tuple[str, ...], int] = {}
    for page in pages:
        sheet = book.create_sheet(page.title)
        sheet.sheet_state = "hidden" if page.hidden else "visible"
        sheet.freeze_panes = f"{letters(page.pinned + 1)}2"
        for index, choices in page.choices.items():
            offered = tuple(choice for choice in choices if len(choice) <= _LONGEST_CHOICE)
            if offered:
                first = lists.setdefault(offered, sum(map(len, lists)) + 1)
                sheet.data_validations.append(_drop_down(page, index, first, len(offered)))
        _fill(sheet, page.headers, page.rows)
    sheet = book.create_sheet(CHOICES)
    sheet.sheet_state = "hidden"
    _fill(sheet, [], [[choice] for choices in lists for choice in choices])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _drop_down(page: Page, index: int, first: int, count: int) -> DataValidation:
    """Makes a drop-down that suggests values but refuses none, because a cell may list several."""
    column = letters(index + 1)
    return DataValidation(
        "list",
        formula1=f"{CHOICES}!$A${first}:$A${first + count - 1}",
        allow_blank=True,
        showErrorMessage=False,
        sqref=f"{column}2:{column}{len(page.rows) + _SPARE_ROWS}",
    )


def _fill(sheet: Any, headers: list[str], rows: Sequence[list[str]]) -> None:
    body, head = Cell(sheet, 1, 1), Cell(sheet, 1, 1)
    for template in (body, head):
        template.number_format, template.alignment = "@", Alignment(vertical="top", wrap_text=True)
    head.font, head.fill = Font(name="Calibri", size=11, bold=True), PatternFill("solid", fgColor="E9ECF1")
    for index, header in enumerate(headers):
        column = sheet.column_dimensions[letters(index + 1)]
        lines = [len(line) for row in rows[:500] for line in row[index].split("\n")]
        column.width = min(max([len(header) + 1, 8, *lines]) + 3, 60)
        column.number_format, column.alignment = "@", copy(body.alignment)
    if headers:
        sheet.append([_cell(sheet, header, head) for header in headers])
    for row in rows:
        sheet.append([_cell(sheet, text, body) if text else None for text in row])


def _cell(sheet: Any, text: str, template: Any) -> Cell:
    cell = Cell(sheet, 1, 1, style_array=template._style)
    # This bypasses openpyxl's type detection, which would make `=A1` a formula and `#N/A` an error.
    cell._value, cell.data_type = re.sub("_(?=x[0-9A-Fa-f]{1,4}_)", "_x005F_", text), "s"  # type: ignore[attr-defined]
    return cell
