"""The zip archive that an XLSX or ODS file is, with limits on how much can be read from it."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from defusedxml import DefusedXmlException, ElementTree
from openpyxl.xml.constants import REL_NS, SHEET_MAIN_NS

from rules_app import engine

MAX_PARTS = 2000
MAX_EXPANDED_BYTES = 200_000_000
MAX_TAGS = 8_000_000
# For the parts that list the sheets and names, which openpyxl loads whole and far more slowly.
MAX_INDEX_TAGS = 200_000

# Excel's "Strict Open XML" has its own namespaces, which openpyxl does not know.
_STRICT = {
    b"http://purl.oclc.org/ooxml/spreadsheetml/main": SHEET_MAIN_NS.encode(),
    b"http://purl.oclc.org/ooxml/officeDocument/relationships": REL_NS.encode(),
}


class Archive(zipfile.ZipFile):
    """Raises `engine.InvalidValue` past a limit. A part counts again each time that it is opened."""

    def __init__(self, content: bytes) -> None:
        super().__init__(io.BytesIO(content))
        parts = self.infolist()
        if len(parts) > MAX_PARTS:
            raise engine.InvalidValue(f"it has more than {MAX_PARTS:,} parts")
        _check_size(sum(part.file_size for part in parts))
        self._parts = {
            part.filename.replace("\\", "/").lower(): part
            for part in parts
            if part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        }
        self._bytes, self._tags = 0, 0

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        content = self._checked(name)
        _check_tags(content.count(b"<"), MAX_INDEX_TAGS)
        return content

    def elements(self, name: str, *tags: str, namespace: str = SHEET_MAIN_NS) -> Iterator[Element]:
        """Streams a part's elements that have these tags. Each is emptied when the next is asked for."""
        wanted = {f"{{{namespace}}}{tag}" for tag in tags}
        for _, element in iterparse(io.BytesIO(self._checked(name))):
            if element.tag in wanted:
                yield element
                element.clear()

    def _checked(self, name: str) -> bytes:
        part = self._parts[name.lower()]
        self._bytes += part.file_size
        _check_size(self._bytes)
        with self.open(part) as file:
            content = file.read(part.file_size)
        self._tags += content.count(b"<")
        _check_tags(self._tags, MAX_TAGS)
        try:
            # Entities can be declared only before the first element, so the rest needs no slow, safe parser.
            next(ElementTree.iterparse(io.BytesIO(content), ("start",), forbid_dtd=True))
        except DefusedXmlException:
            raise engine.InvalidValue(
                f"its part {name} declares XML entities or a DTD, which are not allowed"
            ) from None
        for strict, usual in _STRICT.items():
            content = content.replace(strict, usual)
        return content


def _check_size(size: int) -> None:
    if size > MAX_EXPANDED_BYTES:
        raise engine.InvalidValue(f"it expands to more than {MAX_EXPANDED_BYTES // 1_000_000} MB")


def _check_tags(count: int, limit: int) -> None:
    if count > limit:
        raise engine.InvalidValue(f"it has more than {limit:,} XML tags")
