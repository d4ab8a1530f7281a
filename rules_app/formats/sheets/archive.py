"""The parts of an XLSX file, read within limits."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, iterparse

from defusedxml import DefusedXmlException, ElementTree

from rules_app import engine

MAX_PARTS = 2000
MAX_EXPANDED_BYTES = 200_000_000
MAX_TAGS = 8_000_000

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError)


def local(name: str) -> str:
    """A name without its namespace, which differs between the strict and the usual XLSX."""
    return name.rpartition("}")[2]


class Archive:
    """Raises `engine.InvalidValue`. Nothing is taken from outside the file."""

    def __init__(self, content: bytes) -> None:
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            raise engine.InvalidValue("it has a password, or is an old .xls file; save it as a plain .xlsx")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _DAMAGE:
            raise engine.InvalidValue(
                "it is not an XLSX workbook, or is damaged; save it again as .xlsx"
            ) from None
        parts = self._zip.infolist()
        if len(parts) > MAX_PARTS:
            raise engine.InvalidValue(f"it has more than {MAX_PARTS:,} parts")
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        self._bytes, self._tags = 0, 0
        self._check_size(sum(part.file_size for part in parts))

    def relations(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that `part` refers to, by id."""
        folder, name = posixpath.split(part)
        return {
            link.get("Id", ""): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/"),
            )
            for link in self.elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
        }

    def elements(self, part: str, *names: str) -> Iterator[Element]:
        """Each element with one of these names. It is emptied once the next is asked for."""
        content = self._read(part)
        try:
            # Entities can be declared only before the first element. The rest needs no slow, careful parser.
            next(ElementTree.iterparse(io.BytesIO(content), ("start",), forbid_dtd=True))
            for _, element in iterparse(io.BytesIO(content)):
                if local(element.tag) in names:
                    yield element
                    element.clear()
        except DefusedXmlException:
            raise engine.InvalidValue(
                f"its part {part} declares XML entities or a DTD, which are refused"
            ) from None
        except (ParseError, LookupError, ValueError):
            raise engine.InvalidValue(f"its part {part} is damaged; save it again as .xlsx") from None

    def _read(self, name: str) -> bytes:
        part = self._parts.get(name.lower())
        if part is None or part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise engine.InvalidValue(f"it is not an XLSX workbook: it lacks {engine.quote(name)}")
        self._bytes += part.file_size
        self._check_size(self._bytes)
        try:
            with self._zip.open(part) as file:
                content = file.read(part.file_size)
        except _DAMAGE:
            raise engine.InvalidValue(f"its part {name} is damaged; save it again as .xlsx") from None
        self._tags += content.count(b"<")
        if self._tags > MAX_TAGS:
            raise engine.InvalidValue(f"it has more than {MAX_TAGS:,} XML tags")
        return content

    def _check_size(self, size: int) -> None:
        if size > MAX_EXPANDED_BYTES:
            raise engine.InvalidValue(f"it expands to more than {MAX_EXPANDED_BYTES // 1_000_000} MB")
