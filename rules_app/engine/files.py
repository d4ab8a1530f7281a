"""Rulebook files: bytes to a document, and a document back to text."""

from pathlib import PurePath
from typing import Any

from .decoding import ENCODINGS, detect_encoding
from .plain import dump_json, parse_json
from .problems import InvalidRulebook, InvalidValue, Problem, unknown
from .yaml_text import dump_yaml, parse_yaml

MAX_FILE_BYTES = 20_000_000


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


def decode_text(content: bytes, encoding: str = "") -> str:
    """With no `encoding` it is detected, which may raise `UnclearEncoding`."""
    if len(content) > MAX_FILE_BYTES:
        raise InvalidValue(f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB")
    encoding = encoding or detect_encoding(content)
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line, name = content.count(b"\n", 0, error.start) + 1, encoding.upper().removesuffix("-SIG")
        raise InvalidValue(f"line {line} is not {name} text; save the file as UTF-8") from None
    except (LookupError, ValueError):
        raise InvalidValue(unknown("encoding", encoding, ENCODINGS)) from None
    if "\x00" in text:
        raise InvalidValue("it holds NUL bytes, so it is not UTF-8 text; save the file as UTF-8")
    return text
