"""Spells out what a plain table leaves to its reader, and asks where that could be taken in two ways."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from rules_app import engine

from .bands import UNITS, is_quantity, read_band
from .doubts import AS_MEANT, AS_WRITTEN, Doubt
from .numbers import CURRENCY
from .report import Report
from .sheet import Row, Sheet
from .texts import DASHES, quoted

_ANY = re.compile(r"\*|any(?:thing)?(?: value| else| other)?|else|otherwise|all others?", re.IGNORECASE)
_PERHAPS_ANY = re.compile(r"n/a|n\.a\.|default|all", re.IGNORECASE)
_UNEQUAL = re.compile(r"(?:<>|!=|≠) ?([^,]+)")
_LEGEND = re.compile(
    rf"\([^0-9]*\)|\[[^0-9]*\]|%|{CURRENCY.pattern}|(?:{UNITS})s?|string|text|number|integer|boolean|date",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum):?", re.IGNORECASE)
# A word of a header ends at a capital too, as in `minAge`.
_HUMP = "(?-i:(?<=[a-z])(?=[A-Z]))"
_START, _STOP = rf"(?:(?<![^\W_])|{_HUMP})", rf"(?:(?![^\W_])|{_HUMP})"
_LOW = re.compile(rf"{_START}(min(?:imum)?\.?|from){_STOP}(?!\))", re.IGNORECASE)
_HIGH = re.compile(rf"{_START}(max(?:imum)?\.?|(?:up )?to){_STOP}", re.IGNORECASE)
_WITH_UNIT = re.compile(r"-?[0-9][0-9.,]* ?[^\W\d_]+")
_NO_END = re.compile(
    r"no (?:limit|max(?:imum)?|min(?:imum)?)|unlimited|none|∞|(?:and|or) (?:more|over|above|up)",
    re.IGNORECASE,
)


def _name_of(header: str, end: re.Pattern[str] | None = None) -> str:
    """A header without its word for an end, such as `Min`."""
    end = end or (_LOW if _LOW.search(header) else _HIGH)
    return " ".join(end.sub("", header, 1).split()).strip("_ ")


def _currencies(cells: Iterable[str]) -> set[str]:
    return {found[0].strip() for cell in cells for found in CURRENCY.finditer(cell)}


@dataclass
class Shorthand:
    """Changes `headers` and `rows` in place. `top` is the row of the headers."""

    sheet: Sheet
    top: int
    headers: Row
    rows: dict[int, Row]
    answers: Mapping[str, str]
    report: Report

    def skip_remarks(self, outputs: list[int]) -> None:
        """Drops a row of units or types below the headers, and a total or footnotes below the table."""
        numbers = list(self.rows)
        skipped = numbers[:1] if self._is_legend(numbers[0]) else []
        last = max((n for n in numbers if self.rows[n].keys() & outputs or len(self.rows[n]) > 1), default=0)
        if last and last + 1 not in self.rows:
            skipped += [number for number in numbers if number > last]
        total = next(filter(_TOTAL.fullmatch, [*self.rows.get(last, {}).values()][:1]), "")
        doubt = "this row may add up the others"
        if total and self._ask(self.sheet.where(last), total, doubt, "it is a rule", "it is left out"):
            skipped.append(last)
        for number in {*skipped} if len(skipped) < len(numbers) else ():
            del self.rows[number]
            self.sheet.headings.append(number)

    def spell_out(self, inputs: Mapping[int, engine.TypeSpec | None], outputs: list[int]) -> list[int]:
        """Rewrites the inputs, each given with its declared type. Returns those joined to another."""
        self._check_one_table()
        self._fill_groups(list(inputs))
        for column, spec in inputs.items():
            self._wildcards(column, spec)
            if spec is None or spec.is_ordered:
                self._bands(column, is_declared=spec is not None)
            if spec is None:
                self._bare_ends(column)
        joined = self._join_ends([column for column, spec in inputs.items() if spec is None])
        if not self.report.questions:
            self._check_repeats(list(inputs), outputs)
        return joined

    def _cells(self, column: int) -> dict[int, str]:
        return {n: row[column] for n, row in self.rows.items() if row.get(column, "-") not in DASHES}

    def _is_legend(self, number: int) -> bool:
        """Whether a row holds only units or types. Without brackets, one must stand over numbers."""
        row = self.rows[number]
        if not all(map(_LEGEND.fullmatch, row.values())):
            return False
        below = ([cell for n, cell in self._cells(column).items() if n != number] for column in row)
        is_over_numbers = any(cells and all(read_band(cell).test for cell in cells) for cells in below)
        return is_over_numbers or all(cell[0] in "([" for cell in row.values())

    def _answer(self, subject: str) -> str | None:
        return self.answers.get(f"cell:{' '.join(subject.split())}", self.answers.get("cell"))

    def _ask(self, place: str, subject: str, doubt: str, written: str, meant: str = "") -> bool:
        """Returns whether the user chose `meant`. Records the question if they have not chosen."""
        choices = ({AS_MEANT: meant} if meant else {}) | {AS_WRITTEN: written}
        if self._answer(subject) not in choices:
            with self.report.at(place):
                raise Doubt(f"cell:{' '.join(subject.split())}", doubt, choices)
        return bool(meant) and self._answer(subject) == AS_MEANT

    def _check_one_table(self) -> None:
        """Asks about words after a gap, in a column that had only numbers."""
        numeric = set(self.headers)
        for before, number in pairwise(self.rows):
            numeric -= {n for n in numeric if not read_band(self.rows[before].get(n, "0")).test}
            row = self.rows[number]
            is_words = not any(re.search("[0-9]", cell) or cell in DASHES for cell in row.values())
            if number > before + 1 and is_words and len(row) > 1 and numeric & row.keys():
                doubt = "this looks like the headers of a second table; give each table a sheet of its own"
                self._ask(self.sheet.where(number), f"row {number}", doubt, "it is a rule")
                return

    def _fill_groups(self, inputs: list[int]) -> None:
        """Asks about the first columns, if each value is written once at the top of a group of rows."""
        for column in inputs[:-1]:
            cells, numbers = self._cells(column), list(self.rows)
            blanks = [n for n in numbers if column not in self.rows[n]]
            is_grouped = numbers[0] in cells and blanks and blanks[0] < max(cells)
            is_once = column != inputs[0] or len({*cells.values()}) == len(cells)
            if not (is_grouped and is_once and len(blanks) + len(cells) == len(numbers)) or not self._ask(
                self.sheet.where(blanks[0], column),
                self.headers[column],
                f"an empty cell under {engine.quote(self.headers[column])} may repeat the one above it",
                "an empty cell matches anything",
                "an empty cell repeats the one above it",
            ):
                return
            for before, number in pairwise(numbers):
                self.rows[number].setdefault(column, self.rows[before][column])

    def _wildcards(self, column: int, spec: engine.TypeSpec | None) -> None:
        for number, cell in self._cells(column).items():
            place, shown = self.sheet.where(number, column), engine.quote(cell)
            if spec and cell in spec.values:
                continue
            if found := _UNEQUAL.fullmatch(cell):
                self.rows[number][column] = f"not({found[1]})"
            elif _ANY.fullmatch(cell) and self._answer(cell) != AS_WRITTEN:
                self.rows[number][column] = "-"
                if (note := f"{shown} matches anything.") not in self.report.notes:
                    self.report.notes.append(note)
            elif _PERHAPS_ANY.fullmatch(cell):
                doubt = f"{shown} may be a value, or stand for any value"
                is_any = self._ask(place, cell, doubt, "it matches this exact text", "it matches anything")
                self.rows[number][column] = "-" if is_any else quoted(cell)

    def _bands(self, column: int, *, is_declared: bool) -> None:
        """Rewrites a column of ranges. A unit is dropped only from a new field, which is then in it."""
        cells = {n: cell for n, cell in self._cells(column).items() if cell.lower() != "null"}
        readings = {number: read_band(cell) for number, cell in cells.items()}
        first = next((number for number, reading in readings.items() if reading.is_band), None)
        if first is None or self._answer(cells[first]) == AS_WRITTEN:
            return
        units = {unit for reading in readings.values() for unit in reading.units}
        place, shown = self.sheet.where(first, column), engine.quote(cells[first])
        has_one_unit = len(units) <= (not is_declared) and len(_currencies(cells.values())) <= 1
        if all(reading.test for reading in readings.values()) and has_one_unit:
            for number, reading in readings.items():
                self.rows[number][column] = reading.test
            self.report.notes.append(
                f"A range is read as the grid writes it: {shown} is {readings[first].test} in {place}."
            )
        elif not is_declared and not self.report.questions:
            odd = next((engine.quote(cells[n]) for n in cells if not readings[n].test), "")
            cause = f"{odd} is not a plain number or range" if odd else "its column has several units"
            doubt = f"{shown} looks like a range, but {cause}; write each like `10-20`, `> 20` or `[10..20)`"
            self._ask(place, cells[first], doubt, "the column holds text, and each cell matches only itself")

    def _bare_ends(self, column: int) -> None:
        """Under a header such as `Max weight`, reads `5 kg` as 5, and `No limit` as an empty cell."""
        header, cells = self.headers[column], self._cells(column)
        found = _LOW.search(header) or _HIGH.search(header)
        # `Ship to` and `From zone` may be no limits at all.
        if not found or found[1].lower() in ("from", "to") or self._answer(header) == AS_WRITTEN:
            return
        ends = {n: read_band(cell).test for n, cell in cells.items() if not _NO_END.fullmatch(cell)}
        if not ends or not all(end or _WITH_UNIT.fullmatch(cells[n]) for n, end in ends.items()):
            return
        name = _name_of(header).lower()
        pair = (n for n, other in self.headers.items() if _name_of(other).lower() == name)
        both = [cell for n in pair for cell in self._cells(n).values()]
        units = {unit for cell in both for unit in read_band(cell).units}
        if all(ends.values()) and len(units) <= 1 and len(_currencies(both)) <= 1:
            for number in cells:
                self.rows[number][column] = ends.get(number, "-")
        else:
            doubt = f"the limits under {engine.quote(header)} are not in one known unit; write plain numbers"
            self._ask(self.sheet.where(self.top, column), header, doubt, "each cell matches only itself")

    def _join_ends(self, columns: list[int]) -> list[int]:
        """Joins two columns that test one input: `Min age` and `Max age`, or two with the same header."""
        joined: list[int] = []
        for low, high in pairwise(columns):
            if low in joined:
                continue
            first, second = self._cells(low), self._cells(high)
            if self.headers[low] == self.headers[high]:
                if first != second and not all(
                    cell[0] in "<>≤≥" for cell in (*first.values(), *second.values())
                ):
                    continue
            elif name := self._shared_name(low, high):
                self.headers[low] = name
                first = {number: f">= {cell}" for number, cell in first.items()}
                second = {number: f"<= {cell}" for number, cell in second.items()}
            else:
                continue
            for number in first.keys() | second.keys():
                ends = [*dict.fromkeys(cells[number] for cells in (first, second) if number in cells)]
                self.rows[number][low] = " and ".join(ends) if ends[1:] else ends[0]
            joined.append(high)
        for column in (column for column in columns if column not in joined):
            self._lone_end(column)
        return joined

    def _are_ends(self, column: int) -> bool:
        cells = self._cells(column).values()
        return bool(cells) and all(is_quantity(c) and not re.search(r"[<>≤≥]|\.\.", c) for c in cells)

    def _shared_name(self, low: int, high: int) -> str:
        """Returns the input whose lower and upper ends two columns hold, if they do."""
        first, second = self.headers[low], self.headers[high]
        start = _LOW.search(first)
        if not (start and _HIGH.search(second) and self._are_ends(low) and self._are_ends(high)):
            return ""
        name, other = _name_of(first, _LOW), _name_of(second, _HIGH)
        if other and name.lower() != other.lower():
            return ""
        name = name or self.sheet.rows.get(self.top - 1, {}).get(low, "value")
        both = f"{engine.quote(first)} and {engine.quote(second)}"
        meant = f"the ends of one input, {engine.quote(name)}, and are included"
        # `From zone` and `To zone` may be two places.
        if (start[1].lower() == "from" or self._answer(first) == AS_WRITTEN) and not self._ask(
            self.sheet.where(self.top, low),
            first,
            f"{both} may be the ends of a range, or two inputs",
            "they are two inputs, and each must equal its cell",
            f"they are {meant}",
        ):
            return ""
        self.report.notes.append(f"{both} are {meant}.")
        return name

    def _lone_end(self, column: int) -> None:
        header = self.headers[column]
        found = _LOW.search(header) or _HIGH.search(header)
        if not found or found[1].lower() == "to" or not self._are_ends(column):
            return
        sign = ">=" if found.re is _LOW else "<="
        doubt = f"the cells under {engine.quote(header)} may be limits, or exact values"
        meant = f"the input is {sign} its cell, and the first row that matches decides"
        if self._ask(self.sheet.where(self.top, column), header, doubt, "the input equals its cell", meant):
            for number, cell in self._cells(column).items():
                self.rows[number][column] = f"{sign} {cell}"

    def _check_repeats(self, inputs: list[int], outputs: list[int]) -> None:
        """Asks about a row that an earlier one hides: one with the same inputs, or with none."""
        seen: dict[tuple[str, ...], int] = {}
        for number, row in self.rows.items():
            cells = tuple("-" if row.get(column, "-") in DASHES else row[column] for column in inputs)
            first = seen.get(("-",) * len(inputs)) or seen.setdefault(cells, number)
            if row.keys() & outputs and any(row.get(n) != self.rows[first].get(n) for n in outputs):
                doubt = (
                    f"row {first} matches first wherever this row does, so it would never decide; reorder "
                    "them, or if a heading or another column tells them apart, make that an input"
                )
                self._ask(
                    self.sheet.where(number), f"row {number}", doubt, "the first row that matches decides"
                )
                return
