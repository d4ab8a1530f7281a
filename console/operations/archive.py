"""The backup file: a zip with a manifest and one JSON Lines member per table. It needs no Django."""

import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FORMAT = 1
MANIFEST = "manifest.json"

_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


class Unreadable(Exception):
    """The file is not a backup, or is damaged."""


@dataclass(frozen=True)
class Manifest:
    """`migrations` has each app's last migration. `tables` has each model's `columns` and count of `rows`."""

    format: int
    made_at: str
    secret_keys: list[str]
    migrations: dict[str, str]
    tables: dict[str, dict[str, Any]]


class Archive:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        if file.testzip():
            raise zipfile.BadZipFile
        data = json.loads(file.read(MANIFEST))
        if data["format"] != FORMAT:
            raise Unreadable("a later release made it; restore it with that one")
        self.manifest = Manifest(**data)
        for label in self.manifest.tables:
            file.getinfo(f"{label}.jsonl")

    def rows(self, label: str) -> Iterator[list[Any]]:
        with _as_unreadable(), self._file.open(f"{label}.jsonl") as member:
            yield from map(json.loads, member)


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    with _as_unreadable():
        file = zipfile.ZipFile(path)
    with file:
        with _as_unreadable():
            archive = Archive(file)
        yield archive


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from None
    except (*_BROKEN_ZIP, LookupError, TypeError, ValueError):
        raise Unreadable("it is damaged, or is not a backup of Interlock") from None
