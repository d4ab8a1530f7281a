"""The exact bytes that are hashed and signed. They must never change: docs/proof.md specifies them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import TypeAlias

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from .merkle import leaf_hash

Keys: TypeAlias = Sequence[Ed25519PublicKey]

NO_BATCH = "0" * 64
SALT_LENGTH = 32
# Stands for a stored value that Interlock could not have written.
INVALID = "?"

ERASED = re.compile(r'\{"erased":([1-9][0-9]{0,17})\}')
# A redacted event's `salt` column: the new content's salt, then the id of the erasure that lists its digest.
REDACTED = re.compile(r"([0-9a-f]{20})/([1-9][0-9]{0,10})")
_encode = json.JSONEncoder(separators=(",", ":")).encode


def statement(subject: str, *values: str | int | None) -> bytes:
    return _encode([f"interlock.{subject}.1", *values]).encode()


def moment(at: datetime) -> str:
    return at.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"


def from_hex(text: str) -> bytes:
    """Decode lower-case hex. Anything else returns no bytes, and so matches nothing."""
    with suppress(ValueError):
        if (data := bytes.fromhex(text)).hex() == text:
            return data
    return b""


def is_signed(data: bytes, signature: str, keys: Keys) -> bool:
    for key in keys:
        with suppress(InvalidSignature):
            key.verify(from_hex(signature), data)
            return True
    return False


def content_digest(salt: str, content: str) -> str:
    return sha256((salt + content).encode()).hexdigest()


def erased_content(erasure_id: int) -> str:
    return f'{{"erased":{erasure_id}}}'


def listed_in(erasure: str) -> dict[int, str]:
    """Map each event that an erasure lists to the digest of its remaining content, or "" if none remains."""
    content = json.loads(erasure)
    return {event: content.get("digests", {}).get(str(event), "") for event in content["events"]}


def redaction_of(salt: str, content: str) -> tuple[int, str] | None:
    """For a redacted event, return its erasure event's id and the digest that the erasure must list."""
    parts = REDACTED.fullmatch(salt)
    return (int(parts[2]), content_digest(parts[1], content)) if parts else None


@dataclass(frozen=True, slots=True)
class Entry:
    """An event in the form that is hashed, which is the same on every database."""

    id: int
    at: str
    kind: str
    agent: str
    version: int | None
    request_id: str | None
    digest: str
    mac: str
    salt: str
    content: str

    @property
    def written(self) -> tuple[str | int | None, ...]:
        """The values that the MAC covers, which are those known before the row is inserted."""
        return self.at, self.kind, self.agent, self.version, self.request_id, self.digest

    @property
    def leaf(self) -> bytes:
        return leaf_hash(statement("event", self.id, *self.written, self.mac))

    @property
    def is_whole(self) -> bool:
        # Without the length, characters could move between the salt and the content unnoticed.
        return len(self.salt) == SALT_LENGTH and content_digest(self.salt, self.content) == self.digest

    @property
    def erased_by(self) -> int | None:
        marker = None if self.salt or self.kind == "erasure" else ERASED.fullmatch(self.content)
        return int(marker[1]) if marker else None

    @property
    def redaction(self) -> tuple[int, str] | None:
        return None if self.kind == "erasure" else redaction_of(self.salt, self.content)


@dataclass(frozen=True, slots=True)
class Seal:
    """The signed part of a batch. `previous` is the hash of the seal before it."""

    number: int
    at: str
    size: int
    root: str
    previous: str
    signature: str = ""

    @property
    def statement(self) -> bytes:
        return statement("batch", self.number, self.at, self.size, self.root, self.previous)

    @property
    def hash(self) -> str:
        return sha256(self.statement).hexdigest()
