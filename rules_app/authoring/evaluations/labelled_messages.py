"""Reading labelled messages: JSON Lines, or rows of a message and its intent."""

import csv
import io
import re
from collections.abc import Iterator

from rules_app import engine
from rules_app.errors import Refused

MAX_MESSAGES = 5000
MAX_LENGTH = 4000
NO_INTENT = "none"

_TEXT_KEYS = ("text", "message", "utterance")
_INTENT_KEYS = ("intent", "label")


def read_labelled(source: str, catalog: engine.Catalog) -> list[tuple[str, str]]:
    """Returns each message with its intent, or "" for none. Raises `Refused` with every invalid line."""
    source = source.lstrip("\ufeff")
    labelled, problems = [], []
    labels = [catalog.intent_label(intent).casefold() for intent in catalog.intents]
    names = {
        label: intent
        for label, intent in zip(labels, catalog.intents, strict=True)
        if labels.count(label) == 1 and label != NO_INTENT
    }
    names |= {name.casefold(): intent for name, intent in catalog.aliases.items()}
    for number, row in _json_lines(source) if source.lstrip().startswith("{") else _rows(source):
        try:
            if isinstance(row, engine.InvalidValue):
                raise row
            labelled.append(_check(*row, names, catalog))
        except engine.InvalidValue as error:
            problems.append(f"line {number}: {error}")
    if problems:
        raise Refused("These messages cannot be read:", tuple(problems))
    if not 0 < len(labelled) <= MAX_MESSAGES:
        raise Refused(f"Give 1 to {MAX_MESSAGES:,} labelled messages; there are {len(labelled):,}.")
    return labelled


Row = tuple[int, tuple[object, object] | engine.InvalidValue]


def _check(text: object, label: object, names: dict[str, str], catalog: engine.Catalog) -> tuple[str, str]:
    if not isinstance(text, str) or not 0 < len(text.strip()) <= MAX_LENGTH:
        raise engine.InvalidValue(f"the message must be text of 1 to {MAX_LENGTH:,} characters")
    name = label.strip() if isinstance(label, str) else ""
    if name not in catalog.aliases and name.casefold() not in (*names, NO_INTENT):
        raise engine.InvalidValue(engine.unknown("intent", name, [*catalog.intents, NO_INTENT]))
    return engine.check_text(text.strip()), catalog.aliases.get(name) or names.get(name.casefold(), "")


def _json_lines(source: str) -> Iterator[Row]:
    for number, line in enumerate(io.StringIO(source, newline=None), 1):
        try:
            if line.strip():
                data = engine.parse_json(line)
                pairs = data.items() if isinstance(data, dict) else ()
                keyed = {key.strip().lower(): item for key, item in pairs}
                text = next((keyed[key] for key in _TEXT_KEYS if key in keyed), None)
                intent = next((keyed[key] for key in _INTENT_KEYS if key in keyed), None)
                yield number, (text, intent)
        except engine.InvalidValue as error:
            yield number, error


def _rows(source: str) -> Iterator[Row]:
    """Reads CSV rows. Lines above a header are skipped. With no header, the intent is the last cell."""
    rows, separator = _table(source)
    headers = [(at, columns) for at, (_, cells) in enumerate(rows) if (columns := _columns(cells))]
    start, columns = (headers[0][0] + 1, headers[0][1]) if headers else (0, None)
    for number, cells in rows[start:]:
        if len(cells) == 1:
            cells = cells[0].rsplit("，", 1)
        while cells and not cells[-1].strip():
            cells.pop()
        if not cells or _columns(cells):
            continue
        if len(cells) <= max(columns or [1]):
            yield number, engine.InvalidValue("expected a message, then a comma or a tab, then its intent")
        elif columns:
            yield number, (cells[columns[0]], cells[columns[1]])
        else:
            yield number, (separator.join(cells[:-1]), cells[-1])


def _table(source: str) -> tuple[list[tuple[int, list[str]]], str]:
    """The rows with their line numbers, and the separator: the declared one, or the one on most lines."""
    lines = source.splitlines()[:50]
    declared = re.fullmatch("sep=(.)", lines[0] if lines else "", re.IGNORECASE)
    separator = (
        declared[1] if declared else max("\t,;，", key=lambda mark: sum(mark in line for line in lines))
    )
    reader = csv.reader(io.StringIO(source, newline=""), delimiter=separator, strict=True)
    try:
        return [(reader.line_num, cells) for cells in reader][bool(declared) :], separator
    except csv.Error:
        raise Refused(f"The quotation marks do not pair up by line {reader.line_num}.") from None


def _columns(cells: list[str]) -> list[int] | None:
    """The indexes of the message and intent columns, or None if the row is not a header."""
    names = [cell.strip().lower() for cell in cells]
    found = [[at for at, name in enumerate(names) if name in keys] for keys in (_TEXT_KEYS, _INTENT_KEYS)]
    return [places[0] for places in found] if all(found) else None
