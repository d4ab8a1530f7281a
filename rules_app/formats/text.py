"""Decodes the text formats (CSV, DMN, YAML and JSON), and reads and writes YAML and JSON."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from rules_app import engine

from .exchange import Document, Exported, Imported, Source, read_mark, with_mark
from .registry import is_xml

_SAMPLE = re.compile(r"[^\r\n]{0,12}[^\x00-\x7f][^\r\n]{0,24}")
_SHOWN_AS = {"ascii": "utf-8", "utf-8-sig": "utf-8"}


def text_of(source: Source, notes: list[str]) -> str:
    """Decodes a file. If it is in an older encoding, adds a note that names the encoding."""
    encoding = _encoding_of(source)
    text = engine.decode_text(source.content, encoding)
    if not encoding.lower().startswith("utf") and not text.isascii():
        notes.append(
            f"The file was read as {_label(text, encoding)}. If that is garbled, choose another encoding "
            "in the preview, or with `interlock convert --encoding`."
        )
    return text


def encodings_for(source: Source) -> tuple[str, dict[str, str]]:
    """Returns the encoding in use, and a label with a sample for each one that can decode the file."""
    used, labels = "", {}
    with suppress(engine.InvalidValue):
        used = _encoding_of(source)
        used = _SHOWN_AS.get(used, used)
    for encoding in filter(None, dict.fromkeys([used, *engine.ENCODINGS])):
        with suppress(engine.InvalidValue):
            labels[encoding] = _label(engine.decode_text(source.content, encoding), encoding)
    return used, labels


def _encoding_of(source: Source) -> str:
    if named := source.answers.get("encoding"):
        return named
    # An XML file may declare any encoding. chardet reads the declaration.
    if is_xml(source.content):
        return engine.detect_encoding(source.content, candidates=None)
    return engine.detect_encoding(source.content)


def _label(text: str, encoding: str) -> str:
    name, first = engine.ENCODINGS.get(encoding, encoding), re.search(r"[^\x00-\x7f]", text)
    sample = first and _SAMPLE.search(text, max(0, first.start() - 12))
    return f"{name}: {engine.quote(sample[0])}" if sample else name


@dataclass(frozen=True)
class Syntax:
    """The reader and writer of YAML or of JSON, which hold a rulebook's document as it is."""

    parse: Callable[[str], Any]
    filename: str

    def read(self, source: Source) -> Imported:
        """Only a file of nothing but rules is completed from the base. A whole rulebook may omit a part."""
        notes: list[str] = []
        document = self.parse(text_of(source, notes))
        if not isinstance(document, dict):
            return Imported(document, notes)
        if "nodes" in document and "rules" not in document:
            from .jdm.reader import read as read_model

            return read_model(document, source, notes)
        mark = read_mark(document.pop(engine.MARK_KEY, None))
        if document.keys() - {"format"} == {"rules"} and (base := source.marked(mark).base):
            notes.append("The file holds only rules. Everything else comes from the base.")
            from_base = base.document.keys() - document
            return Imported(base.document | document, notes, mark=mark, from_base=from_base)
        return Imported(document, notes, mark=mark)

    def write(self, document: Document, mark: UUID | None) -> Exported:
        marked = with_mark(engine.with_language_maps(document), mark)
        return Exported(engine.write_document(marked, self.filename).encode())


YAML = Syntax(engine.parse_yaml, "rulebook.yaml")
JSON = Syntax(engine.parse_json, "rulebook.json")
