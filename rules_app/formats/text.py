"""What the formats that are text have in common."""

from collections.abc import Callable
from typing import Any

from rules_app import engine

from .exchange import Imported, Source, refusal, with_base


def text_of(source: Source, notes: list[str]) -> str:
    try:
        return engine.decode_text(source.content)
    except engine.InvalidValue as error:
        raise refusal(source.name, str(error)) from None


def read_whole(source: Source, parse: Callable[[str], Any]) -> Imported:
    """Only a bare table takes from the base. What a whole rulebook leaves out, it means to."""
    notes: list[str] = []
    try:
        document = parse(text_of(source, notes))
    except engine.InvalidValue as error:
        raise refusal(source.name, str(error)) from None
    if source.base and isinstance(document, dict) and document.keys() - {"format"} == {"rules"}:
        notes.append("The file holds only rules. All else is the base's.")
        document = with_base(document, source.base)
    return Imported(document, notes)
