"""Rulebook files: bytes to a document, and a document back to text."""

import codecs
from pathlib import PurePath
from typing import Any

from .plain import dump_json, parse_json
from .problems import InvalidRulebook, InvalidValue, Problem
from .yaml_text import dump_yaml, parse_yaml

MAX_FILE_BYTES = 20_000_000

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(start: bytes) -> str:
    """The encoding that a file's first bytes declare, else UTF-8."""
    return next((name for mark, name in _MARKS if start.startswith(mark)), "utf-8-sig")


def read_document(content: bytes, filename: str) -> Any:
    """A file ending in `.json` is read as JSON, any other as YAML."""
    try:
        text = decode_text(content)
        return parse_json(text) if PurePath(filename).suffix.lower() == ".json" else parse_yaml(text)
    except InvalidValue as error:
        raise InvalidRulebook([Problem((PurePath(filename).name,), str(error))]) from None


def write_document(document: dict[str, Any], filename: str) -> str:
    if PurePath(filename).suffix.lower() == ".json":
        return dump_json(document, indent=2) + "\n"
    return dump_yaml(document)


def decode_text(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise InvalidValue(f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB")
    try:
        text = content.decode(encoding_of(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidValue(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    if "\x00" in text:
        raise InvalidValue("it holds NUL bytes, so it is not UTF-8 text; save the file as UTF-8")
    return text
