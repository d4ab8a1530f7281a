"""A rulebook as JSON."""

from rules_app import engine

from .exchange import Document, Exported, Imported, Source
from .text import read_whole


def read(source: Source) -> Imported:
    return read_whole(source, engine.parse_json)


def write(document: Document) -> Exported:
    return Exported(engine.write_document(document, "rulebook.json").encode())
