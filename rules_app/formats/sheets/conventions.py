"""Tracks how one file writes its numbers, dates and booleans."""

from collections.abc import Mapping

from rules_app import engine

from .dates import Dates
from .doubts import Remarks
from .numbers import Numbers
from .sheet import StoredDate, StoredNumber
from .texts import fold

# What spreadsheets save a boolean as, in several languages.
SAVED_FLAGS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "verdadeiro", "waar", "истина"), True)
SAVED_FLAGS |= dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar", "ложь"), False)
FLAGS = SAVED_FLAGS | dict.fromkeys(
    ("yes", "y", "on", "1", "ja", "oui", "sí", "vero", "是", "真", "✓", "✔"), True
)
FLAGS |= dict.fromkeys(("no", "n", "off", "0", "nein", "non", "否", "假"), False)

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    {"≤": "<=", "≥": ">=", "−": "-", "【": "[", "】": "]", "。": ".", "、": ", ", ";": ", ", "；": ", "}
    | dict.fromkeys("\xa0\u2009\u202f\u3000", " ")
)


def narrow(text: str) -> str:
    """Converts full-width and typographic characters in a cell of numbers or dates to ASCII."""
    return text.translate(_NARROW)


class Spelling:
    """One file's conventions for numbers and dates, with the user's answers and the notes made so far."""

    def __init__(self, answers: Mapping[str, str], *, semicolons: bool = False) -> None:
        self.answers, self.remarks = answers, Remarks()
        self.numbers = Numbers(self.remarks, answers.get("comma"), semicolons=semicolons)
        self.dates = Dates(self.remarks, answers.get("dates"))

    def number(self, cell: str, *, alone: bool = False) -> str:
        if not isinstance(cell, StoredNumber):
            return self.numbers.rewrite(narrow(cell), alone=alone)
        if cell.is_percent:
            self.remarks.add("A percentage is a fraction", f"{float(cell) * 100:g}%", cell)
        return str(cell)


def as_text(cell: str) -> str:
    """Returns what was typed into a text cell. Raises if the spreadsheet's conversion has lost it."""
    if isinstance(cell, StoredDate) and not cell.is_shown_as_iso:
        raise engine.InvalidValue(
            f"the spreadsheet has turned this into the date {cell}; "
            "format the cell as text, and type it again"
        )
    if isinstance(cell, StoredNumber) and (cell.is_percent or len(cell.lstrip("-").partition(".")[0]) > 15):
        raise engine.InvalidValue(
            f"the spreadsheet has turned this into the number {cell}, which may not be what was typed; "
            "format the cell as text, and type it again"
        )
    return cell.padded or str(cell) if isinstance(cell, StoredNumber) else str(cell)


def as_flag(cell: str) -> bool:
    """Reads a yes-or-no cell, in which `x` also means yes."""
    flag = (FLAGS | {"x": True}).get(fold(cell))
    if flag is None:
        raise engine.InvalidValue(f"expected `true` or `false`, not {engine.quote(str(cell))}")
    return flag
