"""A rulebook as YAML."""

from uuid import UUID

from rules_app import engine

from .exchange import Document, Exported, Imported, Source
from .marks import with_mark
from .text import read_whole


def read(source: Source) -> Imported:
    return read_whole(source, engine.parse_yaml)


def write(document: Document, mark: UUID | None) -> Exported:
    return Exported(engine.write_document(with_mark(document, mark), "rulebook.yaml").encode())
