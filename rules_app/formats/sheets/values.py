"""Reads and writes the cells of every column that is not a field's."""

import re
from contextlib import suppress
from typing import Any

from rules_app import engine

from .conventions import SAVED_FLAGS, Spelling, as_flag, as_text, narrow
from .layout import Column
from .numbers import CURRENCY, DIGITS, is_number
from .sheet import StoredDate, StoredNumber
from .texts import DASHES, escaped, fold, is_fragile, quoted, read_text, unquoted, write_text

_NUMBER = re.compile(rf"[-+]?({DIGITS})(?:[eE][-+]?[0-9]+)?")


def _is_message(column: Column, action: object) -> bool:
    """Whether a cell is the `content` of a reply, which is text even if it looks like a number."""
    is_reply = isinstance(action, str) and action in engine.BUILT_IN_ACTIONS and action != "ACT_RETURN"
    return column.path == ("params", "content") and is_reply


def is_blank(column: Column, cell: str) -> bool:
    return cell in DASHES and (column.kind in ("flag", "number", "constant") or column.path == ("fallback",))


def write_value(column: Column, value: Any, action: object = None) -> str:
    if value is None and column.nullable:
        return "null"
    match "text" if _is_message(column, action) else column.kind:
        case "text" | "date":
            return write_text(value)
        case "flag" | "number":
            return engine.show_value(value)
        case "names":
            return ", ".join(map(_write_name, value)) or "[]"
        case "lines":
            return "\n".join(map(_write_line, value)) or "[]"
        case "constant":
            return _write_constant(value, is_content=column.path[-1] == "content")
    return _write_data(value)


def read_value(column: Column, cell: str, spelling: Spelling, action: object = None) -> Any:
    if column.nullable and cell.lower() == "null":
        return None
    match "text" if _is_message(column, action) else column.kind:
        case "text":
            return _as_choice(column, read_text(as_text(cell)))
        case "flag":
            return as_flag(cell)
        case "date":
            return spelling.dates.rewrite(narrow(cell))
        case "number":
            return engine.Unquoted.if_ambiguous(spelling.number(cell, alone=True))
        case "names" | "lines" if cell == "[]":
            return []
        case "names":
            lines = [line.rstrip(" ,，") for line in as_text(cell).split("\n")]
            return [_as_choice(column, str(name)) for line in lines for name in engine.parse_list(line)]
        case "lines":
            return [_read_line(line.strip()) for line in as_text(cell).split("\n") if line.strip()]
        case "constant":
            return _read_constant(cell, spelling, is_content=column.path[-1] == "content")
    with suppress(engine.InvalidValue):
        return engine.parse_json(cell) if cell[0] in '[{"' else engine.parse_yaml(cell)
    return engine.parse_yaml(cell)


def observe(column: Column, cell: str, spelling: Spelling) -> None:
    is_constant = column.kind == "constant" and column.path[-1] != "content"
    if type(cell) is str and (column.kind == "number" or is_constant) and _is_number(cell):
        spelling.numbers.observe(narrow(cell), alone=not is_constant)
    elif type(cell) is str and column.kind == "date":
        spelling.dates.observe(narrow(cell))


def _as_choice(column: Column, text: str) -> str:
    return text.lower() if text.lower() in column.choices else text


def _write_name(name: str) -> str:
    return quoted(name) if is_fragile(name) else escaped(engine.format_list([name]))


def _write_line(line: str) -> str:
    return quoted(line) if "\n" in line or unquoted(line) is not None else write_text(line)


def _read_line(line: str) -> str:
    inner = unquoted(line)
    return line if inner is None else inner


def _is_number(text: str) -> bool:
    found = _NUMBER.fullmatch(text := narrow(text))
    return found is not None and is_number(found[1]) and not re.match("[-+]?0[0-9]", text)


def _write_constant(value: Any, *, is_content: bool) -> str:
    if isinstance(value, list | dict):
        return escaped(engine.dump_json(value))
    if not isinstance(value, str):
        return engine.show_value(value)
    with suppress(engine.InvalidValue):
        if value and value not in DASHES and not is_fragile(value) and not _is_number(value):
            again = _read_constant(value, Spelling({}), is_content=is_content)
            if engine.check_plain(again) == value and not value.isdigit():
                return value
    return quoted(value)


def _read_constant(cell: str, spelling: Spelling, *, is_content: bool) -> Any:
    """Reads a parameter as a number, a boolean, null or JSON if it is one, and otherwise as text."""
    if isinstance(cell, StoredDate):
        return str(cell)
    if isinstance(cell, StoredNumber) and cell.padded:
        return cell.padded
    if isinstance(cell, StoredNumber) or (_is_number(cell) and not is_content):
        number = spelling.number(cell)
        return str(cell) if "," in number else engine.Unquoted.if_ambiguous(number)
    if cell.lower() == "null":
        return None
    if not is_content and fold(cell) in SAVED_FLAGS:
        return SAVED_FLAGS[fold(cell)]
    if cell[0] + cell[-1] in ('""', "[]", "{}"):
        try:
            return engine.parse_json(cell)
        except engine.InvalidValue as error:
            if not is_content and cell[0] != '"':
                raise engine.InvalidValue(f"{error}; if it is text, put it in double quotes") from None
    if not is_content and _is_number(CURRENCY.sub("", cell).removesuffix("%").strip()):
        spelling.remarks.add("A parameter with a currency or percent sign is not a number", cell, "text")
    return engine.Unquoted.if_ambiguous(str(cell))


def _write_data(value: Any) -> str:
    """Writes a nested value as YAML, which is easier to read, or as JSON if YAML would not read back."""
    text = engine.dump_yaml(value).removesuffix("\n...\n").strip()
    if text.startswith("{") and isinstance(value, dict) and value:
        text = engine.dump_yaml(value, compact=False).strip()
    with suppress(engine.InvalidValue):
        again = engine.check_plain(engine.parse_yaml(text))
        if not is_fragile(text) and engine.dump_json(again) == engine.dump_json(value):
            return text
    return escaped(engine.dump_json(value))
