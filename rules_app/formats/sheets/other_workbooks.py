"""Reads the sheets of an XLS or ODS file with python-calamine.

Calamine gives a cell's value and not its format. For ODS it also leaves out merged ranges and errors, so
those are taken from the file's XML. Of an XLS, only the list of number formats is looked at.
"""

import io
import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from rules_app import engine

from .archive import Archive
from .sheet import MAX_CELLS, Sheet, StoredFlag, StoredNumber, Unreadable, error_value
from .stored import NO_RESULT, Cells, cell_text, check_sheet_count

_XLS = b"\xd0\xcf\x11\xe0"
_ODS = b"application/vnd.oasis.opendocument.spreadsheet"
_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0"
_TYPES = {bool: "b", int: "n", float: "n", str: "s"}
# An XLS file's FORMAT record, for a format of zeros alone, in one or two bytes a character.
_ZEROS = re.compile(rb"\x1e\x04.\0..([\x02-\x20])\0(?:\0(0+)|\x01((?:0\0)+))", re.DOTALL)

Place = tuple[int, int]


@dataclass
class _Layout:
    """What an ODS sheet's XML adds: merged ranges, number formats, and the cells that calamine misreads."""

    merges: list[tuple[int, int, int, int]] = field(default_factory=list)
    formats: dict[Place, str] = field(default_factory=dict)
    texts: dict[Place, str] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)


def recognises(content: bytes) -> bool:
    return content.startswith(_XLS) or (content.startswith(b"PK") and _ODS in content[:200])


def read(content: bytes) -> list[Sheet]:
    """Raises `engine.InvalidValue`, or `engine.InvalidRulebook` if a sheet is too large."""
    try:
        return _read(content)
    except (engine.InvalidValue, engine.InvalidRulebook, KeyboardInterrupt, SystemExit):
        raise
    except PasswordError:
        raise engine.InvalidValue("it has a password; save it without one") from None
    except BaseException as error:  # A panic in calamine is not an `Exception`.
        raise engine.InvalidValue("it has a password, or is damaged; save it as a plain .xlsx") from error


def _read(content: bytes) -> list[Sheet]:
    is_xls = content.startswith(_XLS)
    # The XML is read first, since that checks the limits.
    layouts = [] if is_xls else _layouts(content)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    check_sheet_count(len(book.sheets_metadata))
    sheets, cells, padding = [], Cells(), _padding(content) if is_xls else 0
    for index, about in enumerate(book.sheets_metadata):
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        stored = book.get_sheet_by_index(index, load_merged_cells=is_xls)
        layout = _Layout() if is_xls else layouts[index]
        if is_xls:
            layout.merges = [(a + 1, r + 1, b + 1, s + 1) for (r, a), (s, b) in stored.merged_cell_ranges]
        sheet = Sheet(about.name, f"sheet {about.name}", hidden=about.visible != SheetVisibleEnum.Visible)
        sheet.hidden_rows = layout.hidden_rows
        rows: list[Any] = stored.to_python(skip_empty_area=False, preserve_errors=True)
        for row, values in enumerate(rows, 1):
            texts = {
                column: _xls_text(value, padding)
                if is_xls
                else _text(value, layout.formats.get((row, column), ""))
                for column, value in enumerate(values, 1)
                if value != ""
            }
            cells.count(sum(map(len, texts.values())))
            sheet.add(row, {column: text for column, text in texts.items() if text})
        for (row, column), text in layout.texts.items():
            sheet.add(row, {column: text})
        cells.unmerge(sheet, layout.merges)
        sheets.append(sheet)
    return sheets


def _padding(content: bytes) -> int:
    """Returns the most digits to which a format of an XLS file fills a number with zeros."""
    found = ((size[0], (narrow + wide).count(b"0")) for size, narrow, wide in _ZEROS.findall(content))
    return max((size for size, zeros in found if zeros >= size), default=0)


def _xls_text(value: Any, padding: int) -> str:
    """Which cell has which format is not known, so a number that any of them would pad is refused."""
    text = _text(value, "")
    if isinstance(text, StoredNumber):
        if text.isdigit() and len(text) < padding:
            return Unreadable(
                f"the number {text} may be shown as {text.zfill(padding)}, and a format that may add zeros "
                "cannot be read from an .xls file; save the file as .xlsx"
            )
        text.has_known_format = text.isdigit()
    return text


def _text(value: Any, number_format: str) -> str:
    if isinstance(value, CellError):
        return error_value(value.value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return cell_text(value, _TYPES.get(type(value), "d"), number_format)


def _layouts(content: bytes) -> list[_Layout]:
    layouts, row, width = [_Layout()], 1, 0
    for element in Archive(content).elements("content.xml", "table", "table-row", namespace=_TABLE):
        if element.tag.endswith("}table"):
            layouts.append(_Layout())
            row, width = 1, 0
            continue
        column, rows = 1, range(row, row + _count(element, "rows-repeated"))
        for cell in element:
            columns = range(column, column + _count(cell, "columns-repeated"))
            about = {key.rpartition("}")[2]: value for key, value in cell.attrib.items()}
            if "value-type" in about or "formula" in about or len(cell):
                if (width := max(width, columns[-1])) * rows[-1] > MAX_CELLS:
                    raise engine.InvalidValue(f"one of its sheets spans more than {MAX_CELLS:,} cells")
                _note_cell(layouts[-1], cell, about, [(r, c) for r in rows for c in columns])
                if element.get(f"{{{_TABLE}}}visibility", "visible") != "visible":
                    layouts[-1].hidden_rows.update(rows)
            column = columns.stop
        row = rows.stop
    return layouts


def _count(element: Element, what: str) -> int:
    return max(int(element.get(f"{{{_TABLE}}}number-{what}", 1)), 1)


def _note_cell(layout: _Layout, cell: Element, about: dict[str, str], places: list[Place]) -> None:
    shown = "".join(text for part in cell.findall("{*}p") for text in part.itertext())
    kind, formula = about.get("value-type"), about.get("formula", "")
    down, across = _count(cell, "rows-spanned") - 1, _count(cell, "columns-spanned") - 1
    if down or across:
        layout.merges += [(column, row, column + across, row + down) for row, column in places]
    if kind == "error":
        layout.texts |= dict.fromkeys(places, error_value(shown))
    elif flag := re.search(r"=(TRUE|FALSE)\(\)$", formula):
        layout.texts |= dict.fromkeys(places, StoredFlag(flag[1].lower()))
    elif formula and not kind and not len(cell):
        layout.texts |= dict.fromkeys(places, Unreadable(NO_RESULT))
    elif kind == "percentage":
        layout.formats |= dict.fromkeys(places, "0%")
    elif kind == "date" and shown == about.get("date-value"):
        layout.formats |= dict.fromkeys(places, "yyyy-mm-dd")
    elif re.fullmatch("0[0-9]+", shown):
        layout.formats |= dict.fromkeys(places, "0" * len(shown))
