"""The sheets of an XLSX file.

openpyxl reads these too, but when it streams it hides merged cells, hidden rows and whether a formula
has a value, and when it does not, a small file can take all the memory there is.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from rules_app import engine

from .archive import Archive, local
from .sheet import MAX_CELLS, Row, Sheet, StoredFlag, Unreadable, error_value
from .stored import stored_date, stored_number
from .texts import tidy

MAX_SHEETS = 200
MAX_CHARACTERS = 100_000_000

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
# The date formats that Chinese, Japanese and Korean spreadsheets have built in.
_FORMATS = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy/m/d") | dict(BUILTIN_FORMATS)
_NO_VALUE = "its formula has no stored result; open the file in a spreadsheet and save it, or type the value"
_YES = ("1", "true")


class Workbook:
    """Raises `engine.InvalidValue`, or `engine.InvalidRulebook` where a sheet is too large."""

    def __init__(self, content: bytes) -> None:
        self._archive = archive = Archive(content)
        self._main = dict(archive.relations("").values()).get("officeDocument", "xl/workbook.xml")
        self._links = archive.relations(self._main)
        parts = dict(self._links.values())
        shared = archive.elements(parts["sharedStrings"], "si") if "sharedStrings" in parts else ()
        self._strings = [_text(element) for element in shared]
        self._formats = self._read_formats(parts["styles"]) if "styles" in parts else {}
        self._epoch = WINDOWS_EPOCH
        self._is_uncalculated = False
        self._merged = self._characters = 0

    def sheets(self) -> Iterator[Sheet]:
        listed = []
        for element in self._archive.elements(self._main, "workbookPr", "sheet", "calcPr"):
            attributes = {local(key): value for key, value in element.items()}
            if attributes.get("date1904") in _YES:
                self._epoch = MAC_EPOCH
            self._is_uncalculated |= attributes.get("fullCalcOnLoad") in _YES
            kind, part = self._links.get(attributes.get("id", ""), ("", ""))
            if kind == "worksheet":
                listed.append((attributes.get("name", ""), attributes.get("state", "visible"), part))
        if len(listed) > MAX_SHEETS:
            raise engine.InvalidValue(f"it has more than {MAX_SHEETS} sheets")
        for title, state, part in listed:
            sheet = Sheet(title, f"sheet {title}", hidden=state != "visible")
            try:
                self._fill(sheet, part)
            except (engine.InvalidValue, engine.InvalidRulebook):
                raise
            except (ValueError, TypeError):
                raise engine.InvalidValue(f"its {sheet.label} is damaged; save it again as .xlsx") from None
            yield sheet

    def _read_formats(self, part: str) -> dict[str, str]:
        codes, styles = {str(number): code for number, code in _FORMATS.items()}, []
        for element in self._archive.elements(part, "numFmts", "cellXfs"):
            if local(element.tag) == "numFmts":
                codes |= {one.get("numFmtId", ""): one.get("formatCode", "") for one in element}
            else:
                styles = [style.get("numFmtId", "0") for style in element]
        return {str(index): codes.get(style, "General") for index, style in enumerate(styles)}

    def _fill(self, sheet: Sheet, part: str) -> None:
        number, merges = 0, []
        for element in self._archive.elements(part, "row", "col", "mergeCell"):
            name, is_hidden = local(element.tag), element.get("hidden") in _YES
            if name == "row":
                number = int(element.get("r") or number + 1)
                sheet.add(number, self._row(element))
                sheet.hidden_rows |= {number} if is_hidden else set()
            elif name == "mergeCell":
                merges.append(element.get("ref", ""))
            elif is_hidden:
                sheet.hidden_columns.append(range(int(element.get("min", 0)), int(element.get("max", 0)) + 1))
        self._unmerge(sheet, merges)

    def _row(self, element: Element) -> Row:
        row, number = {}, 0
        for cell in element:
            place = cell.get("r")
            number = column_index_from_string(place.rstrip("0123456789")) if place else number + 1
            if len(cell) and (value := self._value(cell)):
                row[number] = value
                self._count(len(value))
        return row

    def _count(self, characters: int) -> None:
        """A shared or merged text is stored once, however many cells show it."""
        self._characters += characters
        if self._characters > MAX_CHARACTERS:
            raise engine.InvalidValue(f"its cells hold more than {MAX_CHARACTERS:,} characters")

    def _value(self, cell: Element) -> str:
        parts = {local(part.tag): part for part in cell}
        kind, text = cell.get("t", "n"), (parts["v"].text or "") if "v" in parts else ""
        if "is" in parts:
            return _text(parts["is"])
        if not text:
            return Unreadable(_NO_VALUE) if "f" in parts and not (kind == "str" and "v" in parts) else ""
        if self._is_uncalculated and text == "0" and "f" in parts:
            return Unreadable(_NO_VALUE)  # Programs that cannot calculate store 0, and ask Excel to.
        shown_as = self._formats.get(cell.get("s", "0"), "General")
        try:
            match kind:
                case "s":
                    return self._strings[int(text)]
                case "e":
                    return error_value(text)
                case "b":
                    return StoredFlag("true" if text in _YES else "false")
                case "d":
                    return stored_date(datetime.fromisoformat(text), shown_as)
                case "n":
                    return stored_number(text, shown_as, self._epoch)
        except (ValueError, IndexError, OverflowError):
            return Unreadable(f"its stored value {engine.quote(text)} cannot be read; type it again")
        return _unescaped(text)

    def _unmerge(self, sheet: Sheet, merges: list[str]) -> None:
        """Each cell of a merged block has its value. A block that is alone in its row is a heading."""
        blocks = [[int(str(edge)) for edge in range_boundaries(merge)] for merge in merges]
        for left, top, right, _ in blocks:
            if right > left and sheet.rows.get(top, {}).keys() == {left}:
                del sheet.rows[top]
                sheet.headings.append(top)
        for left, top, right, bottom in blocks:
            if value := sheet.rows.get(top, {}).get(left):
                self._merged += (size := (right - left + 1) * (bottom - top + 1))
                if self._merged > MAX_CELLS:
                    raise engine.InvalidValue(f"its merged blocks cover more than {MAX_CELLS:,} cells")
                self._count(size * len(value))
                for number in filter(sheet.rows.__contains__, range(top, bottom + 1)):
                    sheet.add(number, dict.fromkeys(range(left, right + 1), value))


def _text(element: Element) -> str:
    """Plain text, or runs of it in several fonts. A phonetic guide is no part of it."""
    parts = [inner for part in element for inner in (part if local(part.tag) == "r" else [part])]
    return _unescaped("".join(part.text or "" for part in parts if local(part.tag) == "t"))


def _unescaped(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        if engine.scrub(text) != text:
            return Unreadable("it holds a NUL or half of a surrogate pair; type it again")
    return tidy(text)
