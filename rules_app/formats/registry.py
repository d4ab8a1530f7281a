"""The formats, by file ending.

A format's module has `read(Source) -> Imported` and `write(Document, mark) -> Exported`. Both raise
`engine.InvalidRulebook`. It is imported when first used, so that no command waits for the others.
"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Any
from uuid import UUID

from rules_app import engine

from .exchange import Document, Exported, Imported, Source, refusal


@dataclass(frozen=True)
class Format:
    title: str
    media_type: str
    codec_name: str

    @property
    def codec(self) -> Any:
        return resolve_name(f"{__package__}.{self.codec_name}")


FORMATS = {
    "xlsx": Format("Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx_file"),
    "csv": Format("CSV", "text/csv; charset=utf-8", "csv_file"),
    "yaml": Format("YAML", "application/yaml; charset=utf-8", "text:YAML"),
    "json": Format("JSON", "application/json", "text:JSON"),
    "dmn": Format("DMN", "application/xml", "dmn"),
}

_ALSO = {"yml": "yaml"}
_ALSO_READ = {"tsv": "csv", "xlsm": "xlsx"}
_NOT_READ = ("xls", "xlsb", "ods", "numbers")
_INFERRED = ("fields", "levels", "actions")


@dataclass(frozen=True)
class Loaded:
    """`document` is the rulebook's, but a bare table stays bare."""

    rulebook: engine.Rulebook
    document: Document
    notes: list[str]
    mark: UUID | None = None
    from_base: Collection[str] = ()


def ending_of(name: str) -> str:
    ending = PurePath(name).suffix.lower().removeprefix(".")
    return _ALSO.get(ending, ending)


def read(source: Source, ending: str = "") -> Loaded:
    """A file with an unknown ending is read as YAML. Raises `engine.InvalidRulebook`, or `Unclear`."""
    if len(source.content) > engine.MAX_FILE_BYTES:
        raise refusal(source.name, f"it is larger than {engine.MAX_FILE_BYTES // 1_000_000} MB")
    ending = ending or ending_of(source.name)
    if ending in _NOT_READ:
        raise refusal(source.name, f"a .{ending} file cannot be read; save it as .xlsx")
    imported: Imported = FORMATS.get(_ALSO_READ.get(ending, ending), FORMATS["yaml"]).codec.read(source)
    try:
        rulebook = engine.build(imported.document)
    except engine.InvalidRulebook as error:
        raise engine.InvalidRulebook(map(imported.locate, error.problems)) from None
    inferred = () if "fields" in imported.document else {*_INFERRED} - imported.document.keys()
    document = {key: part for key, part in rulebook.document.items() if key not in inferred}
    return Loaded(rulebook, document, imported.notes, imported.mark, imported.from_base)


def write(document: Document, ending: str, mark: UUID | None = None) -> Exported:
    """`document` is a rulebook's own, or that of a `Loaded`. Reading the file gives the `mark` back."""
    exported: Exported = FORMATS[ending].codec.write(document, mark)
    return exported
