"""What the formats that are text have in common."""

from collections.abc import Callable
from typing import Any

from rules_app import engine

from .exchange import Imported, Question, Source, Unclear, refusal, with_base
from .marks import read_mark


def text_of(source: Source, notes: list[str]) -> str:
    try:
        encoding = source.answers.get("encoding") or engine.detect_encoding(source.content)
        text = engine.decode_text(source.content, encoding)
    except engine.UnclearEncoding as unclear:
        message = "it is not UTF-8, and its encoding is unclear; which of these reads right?"
        problem = engine.Problem((f"{source.name}, line {unclear.line}",), message)
        raise Unclear([Question("encoding", problem, unclear.choices)]) from None
    except engine.InvalidValue as error:
        raise refusal(source.name, str(error)) from None
    if encoding in engine.ENCODINGS:
        notes.append(f"The file is not UTF-8. It was read as {engine.ENCODINGS[encoding]}.")
    return text


def read_whole(source: Source, parse: Callable[[str], Any]) -> Imported:
    """Only a bare table takes from the base. What a whole rulebook leaves out, it means to."""
    notes: list[str] = []
    try:
        document = parse(text_of(source, notes))
    except engine.InvalidValue as error:
        raise refusal(source.name, str(error)) from None
    if not isinstance(document, dict):
        return Imported(document, notes)
    mark = read_mark(document.pop(engine.MARK_KEY, None))
    if document.keys() - {"format"} == {"rules"} and (base := source.marked(mark).base):
        notes.append("The file holds only rules. All else is the base's.")
        return Imported(
            with_base(document, base), notes, mark=mark, from_base=base.document.keys() - document
        )
    return Imported(document, notes, mark=mark)
