"""Checking each request's index row and search terms against its events, since the index is not sealed."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet

from audit_app.models import Event, RequestSummary
from audit_app.models.index import Term, read_amounts
from audit_app.search.indexer import Derived
from audit_app.search.summaries import ERASED_COLUMNS, columns_of
from audit_app.search.tallies import COUNTED, as_counted
from audit_app.search.terms import plain_terms

from .event_checks import EventChecker
from .findings import Finding
from .rows import PAGE, pages, read, read_entries, read_events
from .statements import INVALID, Entry

Row = dict[str, Any]

_UNCONVERTED = ("erased", "stale", "effect", "largest")
_COLUMNS = tuple(field.name for field in RequestSummary._meta.fields if field.name not in _UNCONVERTED)
_COLUMN_LABELS = {
    "at": "time",
    "amounts": "amount",
    "largest": "amount",
    "milliseconds": "latency",
    "flags": "flag",
}
_COLUMN_LABELS |= {
    "input_tokens": "token count",
    "output_tokens": "token count",
    "erased": "erasure mark",
}
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


class IndexFinding(Finding):
    """A problem in the index alone, which rebuilding the index fixes."""


@dataclass(frozen=True)
class Fault:
    """A request whose index entry is wrong. `row` is None if the entry is missing."""

    request_id: str
    text: str
    row: Row | None
    steps: list[Entry]

    @property
    def finding(self) -> IndexFinding:
        text = f"Request {self.request_id} is in the record, but {self.text}."
        return IndexFinding(text, request_id=self.request_id)


def decisions() -> Iterator[list[list[Any]]]:
    """Yield the request id, agent and time of every decision, a page at a time."""
    for ids in pages(Event.objects.filter(kind=Event.Kind.DECISION), PAGE // 5):
        page = read(Event.objects.filter(pk__in=ids), "request_id", "agent", "at")
        yield [row for row in page if row[0] not in (None, INVALID)]


def stray_terms() -> QuerySet[Term]:
    return Term.objects.filter(~Exists(RequestSummary.objects.filter(pk=OuterRef("request"))))


def check_index(requests: Collection[Any]) -> Iterator[Finding]:
    return (fault.finding for fault in faults_of(requests))


def faults_of(requests: Collection[Any]) -> list[Fault]:
    """Return the requests' faults. It skips a row that changes meanwhile, or has tampered events."""
    rows, terms, steps = _rows(requests), defaultdict(set), defaultdict(list)
    named = Term.objects.filter(request__in=requests)
    for key, kind, request in read(named, "key", "kind", more=(F("request"),)):
        terms[str(request)].add((key, kind))
    for entry in read_entries(Event.objects.filter(request_id__in=requests)):
        steps[str(entry.request_id)].append(entry)
    wrong = {pk: text for pk, entries in steps.items() if (text := _fault(rows.get(pk), terms[pk], entries))}
    if not wrong:
        return []
    checker, events = EventChecker(), read_events(Event.objects.filter(request_id__in=wrong))
    tampered, again = {stored.entry.request_id for stored in events if checker.check(stored)}, _rows(wrong)
    return [
        Fault(request, text, rows.get(request), steps[request])
        for request, text in wrong.items()
        if again.get(request) == rows.get(request) and request not in tampered
    ]


def expected_row(row: Row | None, steps: list[Entry]) -> tuple[Row, set[tuple[int, int]]]:
    """Return the columns and terms that these events imply. Values that came from erased events are kept."""
    decision = next(step for step in steps if step.kind == Event.Kind.DECISION)
    derived = Derived(0, set())
    expected = dict[str, Any](at=decision.at, agent=decision.agent, version=decision.version)
    for step in steps:
        if step.salt:
            derived.add(event := Event(kind=step.kind, content=step.content))
            expected |= columns_of(event.data) if step is decision else {"status": event.data["status"]}
        else:
            expected.pop("status", None)
    partly_erased = not all(step.salt for step in steps)
    kept = row if row and partly_erased else {}
    expected["flags"] = int(derived.flags | max(0, kept.get("flags", 0)))
    expected |= {
        name: max(derived.tokens[name], kept.get(name, 0)) for name in ("input_tokens", "output_tokens")
    }
    if partly_erased and (row["erased"] is True if row else not decision.salt):
        return expected | ERASED_COLUMNS | {"erased": True}, set()
    identifiers = ((kept | expected).get(name, "") for name in ("customer", "conversation"))
    return expected | {"erased": False}, derived.terms | plain_terms(identifiers)


def _rows(requests: Collection[Any]) -> dict[str, Row]:
    found = read(RequestSummary.objects.filter(pk__in=requests), *_COLUMNS, more=tuple(map(F, _UNCONVERTED)))
    return {row[0]: dict(zip((*_COLUMNS, *_UNCONVERTED), row, strict=True)) for row in found}


def _fault(row: Row | None, terms: set[tuple[int, int]], steps: list[Entry]) -> str:
    if not any(step.kind == Event.Kind.DECISION for step in steps):
        return ""
    if row is None:
        return "was removed from the search index, so no list shows it"
    # A stale row may still lack some flags and terms, but it must have no extra ones.
    is_stale = row["stale"] is True
    try:
        expected, expected_terms = expected_row(row, steps)
        wrong = _differences(row, ERASED_COLUMNS) if row["erased"] else []
        wrong = wrong or _differences(
            row | {"flags": row["flags"] | expected["flags"]} if is_stale else row, expected
        )
    except _UNREADABLE:
        return "its row of the search index cannot be read"
    if wrong:
        return f"the search index has the wrong {', '.join(wrong)} for it"
    if not is_stale and expected_terms - terms:
        return "some of its search terms were removed, so a search can miss it"
    if terms - expected_terms:
        return "the search index has terms for it that are not in its events"
    if not (
        COUNTED.fullmatch(row["counted"]) if is_stale else row["counted"] == as_counted(RequestSummary(**row))
    ):
        return "the dashboard counts it wrongly"
    return ""


def _differences(row: Row, expected: Row) -> list[str]:
    row, expected = (
        columns | {"amounts": read_amounts(columns["amounts"])} if "amounts" in columns else columns
        for columns in (row, expected)
    )
    return list(
        dict.fromkeys(
            _COLUMN_LABELS.get(name, name) for name, value in expected.items() if row[name] != value
        )
    )
