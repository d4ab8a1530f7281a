"""Reading labelled messages: JSON Lines, or rows of a message and its intent."""

import csv
import io
from collections.abc import Iterator

from rules_app import engine
from rules_app.errors import Refused

MAX_MESSAGES = 5000
MAX_LENGTH = 4000
NO_INTENT = "none"

_TEXT_KEYS = ("text", "message", "utterance")
_INTENT_KEYS = ("intent", "label")


def read_labelled(source: str, catalog: engine.Catalog) -> list[tuple[str, str]]:
    """Pairs of a message and its intent, which is empty for none. Any fault refuses the whole."""
    source = source.lstrip("\ufeff")
    labelled, problems = [], []
    names = {name.casefold(): intent for name, intent in catalog.aliases.items()}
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
                keyed = (
                    {key.strip().lower(): item for key, item in data.items()}
                    if isinstance(data, dict)
                    else {}
                )
                text, intent = (
                    next((keyed[k] for k in keys if k in keyed), None) for keys in (_TEXT_KEYS, _INTENT_KEYS)
                )
                yield number, (text, intent)
        except engine.InvalidValue as error:
            yield number, error


def _rows(source: str) -> Iterator[Row]:
    """With no header, the intent is last, and the message may hold the separator."""
    declared, _, rest = source.partition("\n")
    skipped = int(declared.strip().lower().startswith("sep="))
    body = rest if skipped else source
    lines = [line for line in body.splitlines() if line.strip()][:50]
    separator = (
        declared.strip("\r")[4:5]
        if skipped
        else max("\t,;，", key=lambda s: sum(s in line for line in lines))
    )
    reader = csv.reader(io.StringIO(body, newline=""), delimiter=separator or ",", strict=True)
    columns = None
    try:
        for cells in reader:
            number, names = reader.line_num + skipped, [cell.strip().lower() for cell in cells]
            header = [
                next((at for at, name in enumerate(names) if name in keys), -1)
                for keys in (_TEXT_KEYS, _INTENT_KEYS)
            ]
            if min(header) >= 0:
                columns = header
            elif any(names) and len(cells) <= max(columns or [1]):
                yield (
                    number,
                    engine.InvalidValue("expected a message, then a comma or a tab, then its intent"),
                )
            elif any(names):
                yield (
                    number,
                    (cells[columns[0]], cells[columns[1]])
                    if columns
                    else (separator.join(cells[:-1]), cells[-1]),
                )
    except csv.Error as error:
        yield reader.line_num + skipped, engine.InvalidValue(f"its quotation marks do not pair up ({error})")
