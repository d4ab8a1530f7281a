"""What the formats that are text have in common."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rules_app import engine

from .exchange import Imported, Source, refusal, with_base
from .marks import read_mark

# An XML file names its encoding. Which UTF it is shows in its bytes.
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,200}?encoding\s*=\s*["'](?!utf)([\w.\-]{1,40})["']""", re.I)
_SAMPLE = re.compile(r"[^\r\n]{0,12}[^\x00-\x7f][^\r\n]{0,24}")
_SHOWN_AS = {"ascii": "utf-8", "utf-8-sig": "utf-8"}


def text_of(source: Source, notes: list[str]) -> str:
    try:
        encoding = _encoding_of(source)
        text = engine.decode_text(source.content, encoding)
    except engine.InvalidValue as error:
        raise refusal(source.name, str(error)) from None
    if not encoding.lower().startswith("utf") and not text.isascii():
        notes.append(
            f"The file was read as {_reading(text, encoding)}. If that is garbled, choose another encoding "
            "in the preview, or with `interlock convert --encoding`."
        )
    return text


def encodings_for(source: Source) -> tuple[str, dict[str, str]]:
    """The encoding that a text file is read in, and what each that can read it makes of a sample."""
    used, readings = "", {}
    with suppress(engine.InvalidValue):
        used = _encoding_of(source)
        used = _SHOWN_AS.get(used, used)
    for encoding in filter(None, dict.fromkeys([used, *engine.ENCODINGS])):
        with suppress(engine.InvalidValue):
            readings[encoding] = _reading(engine.decode_text(source.content, encoding), encoding)
    return used, readings


def _encoding_of(source: Source) -> str:
    declared = _DECLARED.match(source.content)
    named = source.answers.get("encoding") or (declared and declared[1].decode())
    return named or engine.detect_encoding(source.content)


def _reading(text: str, encoding: str) -> str:
    name, first = engine.ENCODINGS.get(encoding, encoding), re.search(r"[^\x00-\x7f]", text)
    sample = first and _SAMPLE.search(text, max(0, first.start() - 12))
    return f"{name}: {engine.quote(sample[0])}" if sample else name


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
