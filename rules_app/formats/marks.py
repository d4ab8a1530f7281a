"""The download mark: an id in a downloaded file that says which rulebook of which agent it was made from.

It is one word that starts with letters, so that no spreadsheet converts it to a number or a date.
"""

import re
from uuid import UUID

from rules_app import engine

from .exchange import Document

_PREFIX = "interlock-base-"
# Programs that tidy a header may change its case, or its dashes to spaces or underscores.
_MARK = re.compile(r"interlock[-_ ]base[-_ ]([0-9a-f]{32})", re.IGNORECASE)


def write_mark(mark: UUID) -> str:
    return _PREFIX + mark.hex


def read_mark(text: object) -> UUID | None:
    found = _MARK.fullmatch(text.strip()) if isinstance(text, str) else None
    return UUID(found[1]) if found else None


def with_mark(document: Document, mark: UUID | None) -> Document:
    return {engine.MARK_KEY: write_mark(mark)} | document if mark else document
