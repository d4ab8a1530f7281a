"""Reads a rulebook's document from YAML or JSON, and writes it back."""

from pathlib import PurePath
from typing import Any

from ..problems import InvalidRulebook, InvalidValue, Problem
from .encodings import decode_text
from .plain import dump_json, parse_json
from .yaml_text import dump_yaml, parse_yaml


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
