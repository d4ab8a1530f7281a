"""Reads and writes a document as YAML or JSON, and decodes files in a named or detected encoding."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import chardet

from ..problems import InvalidRulebook, InvalidValue, Problem, unknown
from .plain import dump_json, parse_json
from .yaml_text import dump_yaml, parse_yaml

MAX_FILE_BYTES = 20_000_000

# The encodings that are detected. More candidates would mean more mistakes, and a user can name any other.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "gb18030": "Simplified Chinese (GBK)",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
    "cp950": "Traditional Chinese (Big5)",
}
_DETECTED = (*ENCODINGS, "ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32")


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


def detect_encoding(content: bytes, candidates: Sequence[str] | None = _DETECTED) -> str:
    """Returns the likeliest of the `candidates`. With None, any encoding that chardet knows is one."""
    found = chardet.detect(
        content,
        max_bytes=MAX_FILE_BYTES,
        include_encodings=candidates,
        no_match_encoding=None,
        compat_names=False,
    )
    if not found["encoding"]:
        raise InvalidValue("it is not text, or its encoding is unknown; save the file as UTF-8")
    return found["encoding"]


def decode_text(content: bytes, encoding: str = "") -> str:
    """Decodes a file, detecting the `encoding` if none is given. Raises `InvalidValue`."""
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
        raise InvalidValue("it holds NUL bytes, so it is not text; save the file as UTF-8")
    return text
