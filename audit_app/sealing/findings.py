"""The problems that a verification reports, and the checks of seals that need no database."""

from collections.abc import Iterator
from dataclasses import dataclass

from .statements import INVALID, NO_BATCH, Entry, Keys, Seal, is_signed

CONTENT_EDITED = "was edited: its content is not what was recorded"
COLUMNS_EDITED = "was edited: its time, kind, agent, version, request or digest is not what was sealed"


@dataclass(frozen=True, slots=True)
class Finding:
    """A problem. `text` is a whole sentence, which names the event and the request if they are known."""

    text: str
    event_id: int | None = None
    request_id: str | None = None


def event_finding(event_id: int, request_id: str | None, what: str) -> Finding:
    request_id = None if request_id == INVALID else request_id
    of_request = f" of request {request_id}" if request_id else ""
    return Finding(f"Event {event_id}{of_request} {what}.", event_id, request_id)


def entry_finding(entry: Entry, what: str) -> Finding:
    return event_finding(entry.id, entry.request_id, what)


def check_signature(seal: Seal, keys: Keys) -> Iterator[Finding]:
    if not is_signed(seal.statement, seal.signature, keys):
        yield Finding(f"Batch {seal.number} was altered or forged, or was signed under another secret key.")


def check_link(before: Seal | None, seal: Seal) -> Iterator[Finding]:
    expected = before.number + 1 if before else 1
    if seal.number > expected:
        yield Finding(f"{batches_were(expected, seal.number - 1)} removed.")
    elif seal.number < expected or seal.previous != (before.hash if before else NO_BATCH):
        yield Finding(f"Batch {seal.number} does not follow from the batch before it.")


def batches_were(first: int, last: int) -> str:
    return f"Batch {first} was" if first == last else f"Batches {first} to {last} were"
