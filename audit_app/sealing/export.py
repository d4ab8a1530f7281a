"""Writing a bundle, one line at a time."""

import json
from collections.abc import Iterable, Iterator
from hashlib import sha256
from uuid import UUID

from django.utils import timezone

from .batches import seal_events
from .bundles import BatchLine, End, EventLine, FindingLine, Header, Line, Selection, closing_statement
from .event_checks import ProvenEvent
from .findings import Finding
from .keys import public_keys, sign
from .statements import Seal, moment
from .walk import EventFilter, walk, walk_everything


def export_bundle(scope: EventFilter) -> Iterator[bytes]:
    """Seal now, and return the bundle's lines, which are read lazily. The caller must check permissions."""
    seal_events()
    return _signed(_lines(scope))


def bundle_of_requests(request_ids: Iterable[UUID]) -> Iterator[bytes]:
    return export_bundle(EventFilter(requests=tuple(dict.fromkeys(request_ids))))


def _lines(scope: EventFilter) -> Iterator[Line]:
    yield _header(scope)
    current = None
    for item in walk_everything() if scope == EventFilter() else walk(scope):
        seal = item.batch.seal if isinstance(item, ProvenEvent) else item
        if isinstance(seal, Seal) and seal is not current:
            current = seal
            yield BatchLine(type="batch", batch=seal)
        if isinstance(item, ProvenEvent):
            proof = [node.hex() for node in item.batch.tree.proof(item.place)]
            yield EventLine.of(item.entry, item.place, proof)
        elif isinstance(item, Finding):
            yield FindingLine(type="finding", finding=item)


def _header(scope: EventFilter) -> Header:
    selection = Selection(
        agents=None if scope.agents is None else list(scope.agents),
        requests=None if scope.requests is None else list(map(str, scope.requests)),
        since=moment(scope.since) if scope.since else None,
        until=moment(scope.until) if scope.until else None,
    )
    return Header(
        type="header",
        format="interlock-bundle",
        version=1,
        at=moment(timezone.now()),
        key=public_keys()[0].public_bytes_raw().hex(),
        selection=None if scope == EventFilter() else selection,
    )


def _signed(lines: Iterable[Line]) -> Iterator[bytes]:
    digest = sha256()
    for line in lines:
        digest.update(data := _encoded(line))
        yield data
    yield _encoded(End(type="end", signature=sign(closing_statement(digest.hexdigest()))))


def _encoded(line: Line) -> bytes:
    """Encode a line as ASCII, which no editor or terminal will normalise."""
    unused = {"redacted"} if isinstance(line, EventLine) and not line.redacted else None
    return json.dumps(line.model_dump(exclude=unused), separators=(",", ":")).encode() + b"\n"
