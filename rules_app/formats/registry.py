"""The supported formats, by file extension.

A format's codec is a module or an object with `read(Source) -> Imported` and `write(Document, mark) ->
Exported`. Both raise `engine.InvalidRulebook`, and `read` raises `engine.InvalidValue` for a fault of the
whole file. A codec is imported on first use, so that commands start quickly.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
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

_ALIASES = {"yml": "yaml"}
_READ_AS = {"tsv": "csv", "xlsm": "xlsx", "xls": "xlsx", "ods": "xlsx", "jdm": "json"}
_UNSUPPORTED = ("xlsb", "numbers")
_INFERRED = ("fields", "levels", "actions")


@dataclass(frozen=True)
class Loaded:
    """A rulebook that has been read and validated.

    `document` is the rulebook's document, without the fields, levels and actions that were inferred for a
    bare table.
    """

    rulebook: engine.Rulebook
    document: Document
    notes: list[str]
    mark: UUID | None = None
    from_base: Collection[str] = ()


def ending_of(name: str) -> str:
    ending = PurePath(name).suffix.lower().removeprefix(".")
    return _ALIASES.get(ending, ending)


def is_xml(content: bytes) -> bool:
    """Whether a file starts as XML does, in UTF-16 or UTF-32 too. A CSV may start with `<`."""
    start = content[:400].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    return bool(re.match(rb"<(\?xml|!--|!DOCTYPE|([\w.-]+:)?definitions\b)", start))


def read(source: Source, ending: str = "") -> Loaded:
    """Reads and validates a rulebook file. XML is read as DMN, and any other unknown extension as YAML.

    Raises `engine.InvalidRulebook`, or `Unclear` if the user must answer a question.
    """
    if len(source.content) > engine.MAX_FILE_BYTES:
        raise refusal(source.name, f"it is larger than {engine.MAX_FILE_BYTES // 1_000_000} MB")
    ending = ending or ending_of(source.name)
    if is_xml(source.content):
        ending = "dmn"
    if ending in _UNSUPPORTED:
        raise refusal(source.name, f"a .{ending} file cannot be read; save it as .xlsx")
    try:
        imported: Imported = FORMATS.get(_READ_AS.get(ending, ending), FORMATS["yaml"]).codec.read(source)
    except engine.InvalidValue as error:
        raise refusal(source.name, str(error)) from None
    try:
        rulebook = engine.build(imported.document)
    except engine.InvalidRulebook as error:
        raise engine.InvalidRulebook(map(imported.locate, error.problems)) from None
    inferred = () if "fields" in imported.document else {*_INFERRED} - imported.document.keys()
    document = {key: part for key, part in rulebook.document.items() if key not in inferred}
    return Loaded(rulebook, document, imported.notes, imported.mark, imported.from_base)


def write(document: Document, ending: str, mark: UUID | None = None) -> Exported:
    """Writes a rulebook's document, or a `Loaded.document`. Reading the file returns the `mark` again."""
    exported: Exported = FORMATS[ending].codec.write(document, mark)
    if len(exported.content) > engine.MAX_FILE_BYTES:
        note = f"It is larger than {engine.MAX_FILE_BYTES // 1_000_000} MB, so Interlock cannot read it back."
        return replace(exported, notes=[*exported.notes, note])
    return exported
