"""Reads uploaded files as a scan's items: JSON, WhatsApp exports, and zip archives of either."""

import lzma
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from rules_app import engine

from .items import MAX_ITEMS, Batch
from .json_items import read_batch
from .whatsapp import NotAnExport, lines_before_export, read_export

MAX_BYTES = 50_000_000

_BROKEN_ZIP = (BadZipFile, RuntimeError, EOFError, OSError, ValueError, zlib.error, lzma.LZMAError)


@dataclass
class Reader:
    """Collects files into one `batch`. Errors are `engine.InvalidValue`, and name the file."""

    timezone: str
    date_order: str = ""
    batch: Batch = field(default_factory=Batch)
    _bytes_left: int = MAX_BYTES
    _files: int = 0

    def add_files(self, files: Iterable[tuple[str, IO[bytes]]]) -> Batch:
        for name, file in files:
            for path, content in self._unpacked(engine.scrub(name), file, depth=0):
                try:
                    self._add(path, engine.decode_text(content), in_archive=path != name)
                except engine.InvalidValue as error:
                    raise engine.InvalidValue(f"{path}: {error}") from None
        return self.batch

    def _add(self, name: str, text: str, *, in_archive: bool) -> None:
        if name.lower().endswith(".json"):
            self._join(read_batch(engine.parse_json(text), self.timezone))
            return
        try:
            item = read_export(self._unique_name(name), text, self.timezone, self.date_order)
        except NotAnExport:
            if not in_archive:
                raise
            item = None
        if item:
            self.batch.items.append(item)
            if skipped := lines_before_export(text):
                self.batch.notes.append(
                    f"In {name}, the text before line {skipped + 1} was left out: it has no date and time."
                )
        else:
            self.batch.notes.append(f"{name} was left out, because it holds no chat message.")

    def _unique_name(self, name: str) -> str:
        """Numbers a name that is already taken, since iOS calls every export `_chat.txt`."""
        path, taken = PurePosixPath(name), {item.id for item in self.batch.items}
        names = (f"{path.with_suffix('')} ({n}){path.suffix}" for n in range(2, len(taken) + 2))
        return next(numbered for numbered in names if numbered not in taken) if name in taken else name

    def _join(self, other: Batch) -> None:
        batch = self.batch
        if batch.now and other.now and batch.now != other.now:
            raise engine.InvalidValue("its `now` differs from that of an earlier file; make them agree")
        batch.items += other.items
        batch.me += other.me
        batch.now = batch.now or other.now

    def _unpacked(self, name: str, file: IO[bytes], depth: int) -> Iterator[tuple[str, bytes]]:
        """Yields each file's path and content. Archives may nest once, as iOS zips each chat."""
        if not name.lower().endswith(".zip"):
            yield name, self._read(name, file)
            return
        if depth > 1:
            raise engine.InvalidValue(f"{name}: it is inside two other archives; unpack those first")
        try:
            with ZipFile(file) as archive:
                for member in filter(_may_hold_items, archive.infolist()):
                    path = f"{name}/{engine.scrub(_name_of(member))}"
                    with archive.open(member) as inner:
                        is_archive = path.lower().endswith(".zip")
                        source = BytesIO(self._read(path, inner)) if is_archive else inner
                        yield from self._unpacked(path, source, depth + 1)
        except engine.InvalidValue:
            raise
        except _BROKEN_ZIP:
            raise engine.InvalidValue(f"{name}: it is damaged, has a password or is not a zip file") from None

    def _read(self, name: str, file: IO[bytes]) -> bytes:
        content = file.read(self._bytes_left + 1)
        self._bytes_left, self._files = self._bytes_left - len(content), self._files + 1
        if self._bytes_left < 0 or self._files > 2 * MAX_ITEMS:
            raise engine.InvalidValue(
                f"{name}: one scan reads at most {MAX_BYTES // 1_000_000} MB and {MAX_ITEMS:,} chats; "
                "export without media, or scan fewer"
            )
        return content


def _may_hold_items(member: ZipInfo) -> bool:
    path = PurePosixPath(member.filename)
    return path.suffix.lower() in (".txt", ".json", ".zip") and not path.name.startswith("._")


def _name_of(member: ZipInfo) -> str:
    """Returns a member's name. macOS writes names in UTF-8 without setting the flag that says so."""
    if member.flag_bits & 0x800 or member.filename.isascii():
        return member.filename
    name = member.filename.encode("cp437")
    return name.decode(engine.detect_encoding(name, ("utf-8", "cp437")))
