"""Finds a sheet's header row, and works out which column each header names."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property
from itertools import islice

from rules_app import engine

from .doubts import Doubt
from .layout import Column, Path, Table
from .sheet import Row, Sheet
from .texts import MAX_HEADER, fold, quoted, unquoted

IGNORE = "ignore"
MAX_TITLE_ROWS = 100

# These headers always name a key of the rule. For its other keys, a field of the same name comes first.
FIXED = ("id", "name", "action", "confirm", "approval", "fallback")
_LIKELY = {
    "rule": "id",
    "rule_id": "id",
    "rule_name": "name",
    "approve": "approval",
    "confirmation": "confirm",
}
_LIKELY |= dict.fromkeys(("message", "content", "reply"), "params.content")
_LIKELY |= dict.fromkeys(("note", "notes", "comment", "comments", "remark", "remarks"), "description")


def header_row(sheet: Sheet, table: Table) -> int | None:
    """Returns the number of the header row: the early row with the most known headers, and then cells."""
    known = {fold(column.header) for column in table.columns.values()}

    def score(number: int) -> tuple[int, int]:
        cells = {fold(cell) for cell in sheet.rows[number].values()}
        return len(cells & known), len(cells)

    return max(islice(sorted(sheet.rows), MAX_TITLE_ROWS), key=score, default=None)


def write_header(column: Column, table: Table, fields: Collection[str]) -> str:
    """Returns the shortest header that reads back as the column. Rules and value tables omit `when.`."""
    key = column.path[-1]
    if column.kind == "condition" and table.key in ("rules", "rows"):
        is_taken = key != "intent" and (fold(key) == "intent" or _resembles_key(key, table))
        is_plain = re.fullmatch(r"\w+( \w+)*", key) and not is_taken
        return key if is_plain else column.header
    if column.kind == "constant" and (key[0] == '"' or (key != "content" and fold(key) == "content")):
        return f"{column.header.removesuffix(key)}{quoted(key)}"
    is_hidden = table.key == "rules" and column.path in table.columns and column.header not in FIXED
    return (
        f"rule.{column.header}" if is_hidden and fold(column.header) in map(fold, fields) else column.header
    )


class Headers:
    """Reads one header row. If `fields` is None, an unknown header is the name of a new field."""

    def __init__(
        self, table: Table, row: Row, fields: Collection[str] | None, keys: Iterable[str] = ()
    ) -> None:
        self._table, self._row, self._fields = table, row, fields
        self._keys = ["content", *keys]
        self._own = {fold(column.header): column for column in table.columns.values()}
        self._is_rules = table.key == "rules"
        self._when = self._own.pop("when", None)
        at = {fold(header): number for number, header in row.items()}
        if "id" not in at and "id" in self._own:
            self._own |= dict.fromkeys(("rule", "rule_id"), self._own["id"])
        self._action_at = at.get("action", 0)
        # If the known headers have been capitalised, the fields' names probably have too.
        self._is_restyled = any(fold(header) in FIXED and header != header.lower() for header in row.values())

    def column(
        self, number: int, key: str, answers: Mapping[str, str], by_cells: Callable[[], str | None]
    ) -> Column | None:
        """Returns the column that a header names, or None if the user chose to ignore it.

        An unknown header raises a `Doubt` with this `key`. `by_cells` returns the field that the column's
        cells suggest.
        """
        header = self._row[number]
        answer = answers.get(key)
        if answer == IGNORE:
            return None
        if found := self._find(answer, 0) if answer else self._find(header, number):
            return found
        choices = self._choices(header)
        names = [name.removeprefix("when.") for name in choices if name != f"when.{header}"]
        field = f"when.{by_cells() or ''}"
        likely = field if field in choices else _LIKELY.get(fold(header), "")
        message = engine.unknown("column", answer or header, names)
        if likely in choices and not answer:
            meant = engine.quote(likely.removeprefix("when."))
            message = f"unknown column {engine.quote(header)}; did you mean {meant}?"
            choices = {likely: choices[likely]} | choices
        raise Doubt(key, message, choices)

    def _find(self, header: str, number: int) -> Column | None:
        folded = fold(header)
        if self._is_rules and folded.startswith("rule.") and folded[5:] in self._own:
            return self._own[folded[5:]]
        own = self._own.get(folded)
        if own and (own.header in FIXED or not self._is_rules or not self._is_field(header, number)):
            return own
        for parent in self._table.columns.values():
            if parent.kind == "map" and folded.startswith(f"{parent.header}."):
                return self._below(parent, header)
        if self._when is None or (self._fields is None and self._is_suspect(header, number)):
            return None
        return self._field(header, as_typed=not self._is_restyled)

    def _is_field(self, header: str, number: int) -> bool:
        if self._fields is not None:
            return match_name(header, self._fields) is not None
        return 0 < number < self._action_at and fold(header) in ("stage", "approvers")

    def _is_suspect(self, header: str, number: int) -> bool:
        """Whether a header looks like a misspelt key. Fields usually come before the action."""
        is_param = re.match(r"param(eter)?s?[.:]", fold(header))
        return bool(is_param) or (0 < self._action_at < number and _resembles_key(header, self._table))

    def _below(self, parent: Column, header: str) -> Column | None:
        is_exact = header.startswith(f"{parent.header}.")
        key = re.split("[.．。]", header, maxsplit=len(parent.path))[-1].strip()
        if not key:
            return None
        if parent.path == ("when",):
            return self._field(key, as_typed=True, is_exact=is_exact)
        if (inner := unquoted(key)) is not None and parent.path[-1] == "params":
            return parent.below(inner)
        if not is_exact or fold(key) == "content":
            key = match_name(key, self._keys) or _plain_case(key)
        return parent.below(key)

    def _field(self, name: str, *, as_typed: bool, is_exact: bool = False) -> Column | None:
        assert self._when
        found = match_name(name, ["intent"] if self._fields is None else self._fields)
        if self._fields is None and (is_exact or not found):
            found = name if as_typed else _plain_case(name)
        return self._when.below(found) if found else None

    @cached_property
    def _taken(self) -> set[Path]:
        return {
            found.path for n, header in self._row.items() if (found := self._find(header[:MAX_HEADER], n))
        }

    def _choices(self, header: str) -> dict[str, str]:
        """Returns the columns that no other header has taken, the likeliest first."""
        columns = [column for column in self._table.columns.values() if column.kind not in ("map", "group")]
        if self._when:
            columns[:0] = map(self._when.below, [header] if self._fields is None else self._fields)
        if params := self._table.columns.get(("params",)):
            columns += map(params.below, dict.fromkeys(self._keys))
        choices = {
            column.header: f"the field {column.path[-1]}" if column.kind == "condition" else column.header
            for column in columns
            if column.path not in self._taken
        }
        close = [_LIKELY.get(fold(header), ""), *get_close_matches(f"when.{fold(header)}", choices, 1, 0.75)]
        close += get_close_matches(fold(header), choices, 1)
        first = {name: choices[name] for name in close if name in choices}
        return first | {IGNORE: "nothing: leave this column out"} | choices


def _resembles_key(header: str, table: Table) -> bool:
    name, own = fold(header), [column.header for column in table.columns.values()]
    return name in _LIKELY or name.startswith("param") or bool(get_close_matches(name, own, 1, 0.8))


def match_name(name: str, known: Collection[str]) -> str | None:
    if name in known:
        return name
    alike = {candidate for candidate in known if fold(candidate) == fold(name)}
    return alike.pop() if len(alike) == 1 else None


def _plain_case(name: str) -> str:
    """Folds a capitalised header to a field's name. A single word such as `orderId` keeps its case."""
    is_styled = name in (name.upper(), name.title(), name.capitalize()) or re.search(r"[\s_]", name)
    return fold(name) if is_styled else name
