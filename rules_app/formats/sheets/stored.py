"""A workbook's number, as what its format shows it to be."""

import re
from datetime import datetime, time
from decimal import Decimal
from functools import lru_cache

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel

from .sheet import StoredDate, StoredNumber, Unreadable

_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.|[_*].')


def stored_number(text: str, shown_as: str, epoch: datetime) -> str:
    number, pattern = _decimal(text), _pattern(shown_as)
    if _is_date(shown_as):
        return stored_date(from_excel(float(number), epoch), shown_as)
    cell = StoredNumber(format(number, "f"))
    cell.is_percent = "%" in pattern
    if re.fullmatch("0{2,}", shown_as) and cell.isdigit() and len(cell) < len(shown_as):
        cell.padded = cell.zfill(len(shown_as))
    return cell


def stored_date(moment: object, shown_as: str) -> str:
    if not isinstance(moment, datetime) or moment.time() != time():
        return Unreadable(
            "it holds a time of day; type a date alone, or format the cell as text and type it again"
        )
    cell = StoredDate(moment.date().isoformat())
    cell.is_shown_so = shown_as.replace("\\", "").lower().startswith("yyyy-mm-dd")
    return cell


def _decimal(text: str) -> Decimal:
    """0.58 is stored as 0.57999999999999996, and a sum may be off in its 17th digit."""
    if re.fullmatch("-?[0-9]+", text):
        return Decimal(text)
    exact, shown = Decimal(repr(float(text))), Decimal(f"{float(text):.15g}")
    if not exact.is_finite():
        raise ValueError(text)
    return shown if len(shown.as_tuple().digits) <= 13 or shown == exact else exact


@lru_cache(maxsize=256)
def _pattern(shown_as: str) -> str:
    return _LITERAL.sub("", shown_as[:255]).partition(";")[0]


def _is_date(shown_as: str) -> bool:
    return bool(is_date_format(_pattern(shown_as)))
