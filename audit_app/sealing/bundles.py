"""The format of a bundle, and verifying a bundle with only the public key."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from .files import Checkpoint, Strict, Unreadable, first_problem
from .findings import COLUMNS_EDITED, CONTENT_EDITED, Finding, check_link, check_signature, entry_finding
from .merkle import root_from
from .statements import (
    Entry,
    Keys,
    Seal,
    content_digest,
    erased_content,
    from_hex,
    is_signed,
    listed_in,
    statement,
)


class Selection(Strict):
    agents: list[str] | None
    requests: list[str] | None
    since: str | None
    until: str | None


class Header(Strict):
    """The first line. With no `selection`, the bundle claims to hold the whole record."""

    type: Literal["header"]
    format: Literal["interlock-bundle"]
    version: Literal[1]
    at: str
    key: str
    selection: Selection | None


class BatchLine(Strict):
    type: Literal["batch"]
    batch: Seal


class Remainder(Strict):
    salt: str
    content: str


class EventLine(Strict):
    """An event with its proof. A redacted event is written as erased, with what remains in `redacted`."""

    type: Literal["event"]
    event: Entry
    index: int
    proof: list[str]
    redacted: Remainder | None = None

    @classmethod
    def of(cls, entry: Entry, index: int, proof: list[str]) -> "EventLine":
        if not (redaction := entry.redaction):
            return cls(type="event", event=entry, index=index, proof=proof)
        left = Remainder(salt=entry.salt.partition("/")[0], content=entry.content)
        erased = replace(entry, salt="", content=erased_content(redaction[0]))
        return cls(type="event", event=erased, index=index, proof=proof, redacted=left)


class FindingLine(Strict):
    type: Literal["finding"]
    finding: Finding


class End(Strict):
    type: Literal["end"]
    signature: str


Line = Header | BatchLine | EventLine | FindingLine | End
_LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


def closing_statement(digest: str) -> bytes:
    return statement("bundle", digest)


class Bundle:
    """A bundle being verified. Its counts are final once `findings` has read through its lines."""

    def __init__(self, lines: Iterable[str], keys: Keys, checkpoint: Checkpoint | None = None) -> None:
        self._keys, self._checkpoint, self._digest = keys, checkpoint, sha256()
        self._lines = self._parse(lines)
        header = next(self._lines, None)
        if not isinstance(header, Header):
            raise Unreadable("it is not a bundle: it does not begin with a header")
        if checkpoint and header.selection:
            raise Unreadable("only a bundle of the whole record can be checked against a checkpoint")
        self.header, self.is_whole = header, header.selection is None
        self.events = self.erased = self._events_in_batch = 0
        self._index = -1
        self.seal: Seal | None = None
        self._at_checkpoint: Seal | None = None
        self._redacted: dict[int | None, list[tuple[Entry, str]]] = {}

    def findings(self) -> Iterator[Finding]:
        if self.header.key not in [key.public_bytes_raw().hex() for key in self._keys]:
            yield Finding("The bundle was not signed with this public key.")
            return
        for line in self._lines:
            if isinstance(line, EventLine):
                yield from self._event(line)
            elif isinstance(line, BatchLine):
                yield from self._batch(line.batch)
            elif isinstance(line, FindingLine):
                yield Finding(f"Found when it was exported: {line.finding.text}")
            elif isinstance(line, End):
                yield from self._end(line)
                return
            else:
                raise Unreadable("it has a second header; verify one bundle at a time")
        raise Unreadable("it is cut short: its closing signature is missing")

    def _parse(self, lines: Iterable[str]) -> Iterator[Line]:
        for number, text in enumerate(lines, 1):
            if not (text := text.strip()):
                continue
            try:
                line = _LINE.validate_json(text)
            except ValidationError as error:
                what = "it is not a bundle" if number == 1 else f"line {number} is damaged or cut short"
                raise Unreadable(f"{what} ({first_problem(error)})") from None
            if not isinstance(line, End):
                self._digest.update(text.encode() + b"\n")
            yield line

    def _batch(self, seal: Seal) -> Iterator[Finding]:
        yield from self._check_batch_size()
        yield from check_signature(seal, self._keys)
        if self.is_whole:
            yield from check_link(self.seal, seal)
        if self._checkpoint and self._checkpoint.batches == seal.number:
            self._at_checkpoint = seal
        self.seal, self._events_in_batch, self._index = seal, 0, -1

    def _event(self, line: EventLine) -> Iterator[Finding]:
        entry, proof = line.event, [from_hex(node) for node in line.proof]
        if self.seal is None:
            raise Unreadable(f"event {entry.id} comes before any batch")
        if line.index <= self._index:
            yield entry_finding(entry, "is repeated, or out of its place")
            return
        self._events_in_batch, self._index = self._events_in_batch + 1, line.index
        if root_from(entry.leaf, line.index, self.seal.size, proof) != from_hex(self.seal.root):
            yield entry_finding(entry, COLUMNS_EDITED)
        elif entry.erased_by is None and not entry.is_whole:
            yield entry_finding(entry, CONTENT_EDITED)
        elif left := line.redacted:
            digest = content_digest(left.salt, left.content)
            self._redacted.setdefault(entry.erased_by, []).append((entry, digest))
        elif entry.kind == "erasure" and entry.id in self._redacted:
            listed = listed_in(entry.content)
            for redacted, digest in self._redacted.pop(entry.id):
                if listed.get(redacted.id) != digest:
                    yield entry_finding(redacted, CONTENT_EDITED)
        self.events += 1
        self.erased += entry.erased_by is not None and not line.redacted

    def _check_batch_size(self) -> Iterator[Finding]:
        if self.is_whole and (seal := self.seal) and self._events_in_batch != seal.size:
            yield Finding(
                f"Batch {seal.number} sealed {seal.size} events, and the bundle has {self._events_in_batch}."
            )

    def _end(self, line: End) -> Iterator[Finding]:
        yield from self._check_batch_size()
        if not is_signed(closing_statement(self._digest.hexdigest()), line.signature, self._keys):
            yield Finding("The bundle was changed after it was exported.")
        if next(self._lines, None):
            raise Unreadable("it goes on after its closing signature")
        if self._checkpoint:
            yield from self._check_checkpoint(self._checkpoint)

    def _check_checkpoint(self, checkpoint: Checkpoint) -> Iterator[Finding]:
        newest = self.seal.number if self.seal else 0
        if newest < checkpoint.batches and self.header.at < checkpoint.at:
            raise Unreadable("it is older than the checkpoint, and lacks its batches; ask for a newer bundle")
        yield from checkpoint.check(self._at_checkpoint, newest)
