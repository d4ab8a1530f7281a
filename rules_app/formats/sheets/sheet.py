"""A sheet's cells as a file holds them, before they are interpreted."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rules_app import engine

from ..exchange import refusal

MAX_ROWS = 100_000
MAX_COLUMNS = 16_384
MAX_CELLS = 2_000_000

Row = dict[int, str]


class StoredNumber(str):
    """A cell that the spreadsheet holds as a number. `padded` has the zeros that its format shows."""

    padded = ""
    has_known_format = True
    is_percent = False


class StoredDate(str):
    """A date cell, as year-month-day. `is_shown_as_iso` says that its format shows it that way too."""

    is_shown_as_iso = False


class StoredFlag(str):
    """A cell that the spreadsheet holds as TRUE or FALSE."""


class Unreadable(str):
    """A cell with no usable value. The text says why."""


@dataclass
class Sheet:
    """A sheet that has been read. It holds only the filled cells. Rows and columns count from 1."""

    title: str
    label: str
    rows: dict[int, Row] = field(default_factory=dict)
    hidden: bool = False
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: list[range] = field(default_factory=list)
    headings: list[int] = field(default_factory=list)
    cells: int = 0

    def add(self, number: int, row: Row) -> None:
        if not row:
            return
        self.rows.setdefault(number, {}).update(row)
        self.cells += len(row)
        for count, limit, noun in (
            (len(self.rows), MAX_ROWS, "rows"),
            (max(row), MAX_COLUMNS, "columns"),
            (self.cells, MAX_CELLS, "cells"),
        ):
            if count > limit:
                raise refusal(self.where(number), f"a sheet may have at most {limit:,} {noun}")

    def where(self, row: int, column: int = 0, header: str = "") -> str:
        place = f"{self.label}, row {row}" + (f", column {letters(column)}" if column else "")
        return f"{place} ({header[:100]})" if header else place


@dataclass
class Page:
    """A sheet to be written. `choices` are the drop-downs by column, and `pinned` columns stay in view."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    choices: dict[int, Sequence[str]] = field(default_factory=dict)
    pinned: int = 1
    hidden: bool = False


def readable(cell: str) -> str:
    """Returns the cell, or raises `engine.InvalidValue` if it is `Unreadable`."""
    if isinstance(cell, Unreadable):
        raise engine.InvalidValue(cell)
    return cell


def error_value(text: str) -> Unreadable:
    return Unreadable(f"it holds the error {engine.quote(text)}; fix its formula, or type the value")


def letters(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (letters(before) if before else "") + chr(ord("A") + last)


def some(items: Sequence[object]) -> str:
    """Lists the first few items, and counts the rest."""
    return ", ".join(map(str, items[:8])) + (f" and {len(items) - 8:,} more" if len(items) > 8 else "")
