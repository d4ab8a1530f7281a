"""Holding each request's row and search terms against its events. The index is not sealed."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet

from audit_app.models import Event, RequestSummary
from audit_app.models.index import Term, read_amounts
from audit_app.search.indexer import Reading
from audit_app.search.summaries import THEIRS, columns_of
from audit_app.search.tallies import COUNTED, as_counted
from audit_app.search.terms import plain_terms

from .event_checks import Checker
from .findings import Finding
from .rows import PAGE, pages, read, read_entries, read_events
from .statements import ODD, Entry

Row = dict[str, Any]

_UNCONVERTED = ("erased", "stale", "effect", "largest")
_COLUMNS = tuple(field.name for field in RequestSummary._meta.fields if field.name not in _UNCONVERTED)
_WORDS = {"at": "time", "amounts": "amount", "largest": "amount", "milliseconds": "latency", "flags": "flag"}
_WORDS |= {
    "input_tokens": "token count",
    "output_tokens": "token count",
    "erased": "answer to whether it was erased",
}
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


class IndexFinding(Finding):
    """The events are sound, so rebuilding the index mends it."""


@dataclass(frozen=True)
class Fault:
    """`row` is what the index has of the request, if anything."""

    request_id: str
    text: str
    row: Row | None
    steps: list[Entry]

    @property
    def finding(self) -> IndexFinding:
        text = f"Request {self.request_id} is in the record, but {self.text}."
        return IndexFinding(text, request_id=self.request_id)


def decisions() -> Iterator[list[list[Any]]]:
    """The request, agent and time of every decision, a page at a time."""
    for ids in pages(Event.objects.filter(kind=Event.Kind.DECISION), PAGE // 5):
        page = read(Event.objects.filter(pk__in=ids), "request_id", "agent", "at")
        yield [one for one in page if one[0] not in (None, ODD)]


def stray_terms() -> QuerySet[Term]:
    return Term.objects.filter(~Exists(RequestSummary.objects.filter(pk=OuterRef("request"))))


def check_index(requests: Collection[Any]) -> Iterator[Finding]:
    return (fault.finding for fault in faults_of(requests))


def faults_of(requests: Collection[Any]) -> list[Fault]:
    """A row that moves on while its events are read is passed over, as is one whose events are not sound."""
    rows, terms, steps = _rows(requests), defaultdict(set), defaultdict(list)
    named = Term.objects.filter(request__in=requests)
    for key, kind, request in read(named, "key", "kind", more=(F("request"),)):
        terms[str(request)].add((key, kind))
    for entry in read_entries(Event.objects.filter(request_id__in=requests)):
        steps[str(entry.request_id)].append(entry)
    wrong = {one: text for one, some in steps.items() if (text := _fault(rows.get(one), terms[one], some))}
    if not wrong:
        return []
    checker, events = Checker(), read_events(Event.objects.filter(request_id__in=wrong))
    unsound, again = {one.entry.request_id for one in events if checker.alone(one)}, _rows(wrong)
    return [
        Fault(request, text, rows.get(request), steps[request])
        for request, text in wrong.items()
        if again.get(request) == rows.get(request) and request not in unsound
    ]


def due_for(row: Row | None, steps: list[Entry]) -> tuple[Row, set[tuple[int, int]]]:
    """The columns that these events settle, and their terms. What erased events gave the row is kept."""
    decision = next(step for step in steps if step.kind == Event.Kind.DECISION)
    reading, due = (
        Reading(0, set()),
        dict[str, Any](at=decision.at, agent=decision.agent, version=decision.version),
    )
    for step in steps:
        if step.salt:
            reading.add(event := Event(kind=step.kind, content=step.content))
            due |= columns_of(event.data) if step is decision else {"status": event.data["status"]}
        else:
            due.pop("status", None)
    partly_erased = not all(step.salt for step in steps)
    kept = row if row and partly_erased else {}
    due["flags"] = int(reading.flags | max(0, kept.get("flags", 0)))
    due |= {name: max(reading.tokens[name], kept.get(name, 0)) for name in ("input_tokens", "output_tokens")}
    if partly_erased and (row["erased"] is True if row else not decision.salt):
        return due | THEIRS | {"erased": True}, set()
    whose = ((kept | due).get(name, "") for name in ("customer", "conversation"))
    return due | {"erased": False}, reading.terms | plain_terms(whose)


def _rows(requests: Collection[Any]) -> dict[str, Row]:
    found = read(RequestSummary.objects.filter(pk__in=requests), *_COLUMNS, more=tuple(map(F, _UNCONVERTED)))
    return {row[0]: dict(zip((*_COLUMNS, *_UNCONVERTED), row, strict=True)) for row in found}


def _fault(row: Row | None, terms: set[tuple[int, int]], steps: list[Entry]) -> str:
    if not any(step.kind == Event.Kind.DECISION for step in steps):
        return ""
    if row is None:
        return "was removed from the search index, so no list shows it"
    # The indexer has yet to add to such a row, so it may lack flags and terms. It may have no others.
    waits = row["stale"] is True
    try:
        due, due_terms = due_for(row, steps)
        wrong = _unlike(row, THEIRS) if row["erased"] else []
        wrong = wrong or _unlike(row | {"flags": row["flags"] | due["flags"]} if waits else row, due)
    except _UNREADABLE:
        return "its row of the search index cannot be read"
    if wrong:
        return f"the search index gives another {', '.join(wrong)} for it"
    if not waits and due_terms - terms:
        return "some of its search terms were removed, so a search can miss it"
    if terms - due_terms:
        return "the search index has terms for it that its events do not give"
    if not (
        COUNTED.fullmatch(row["counted"]) if waits else row["counted"] == as_counted(RequestSummary(**row))
    ):
        return "the dashboard counts it as something that it is not"
    return ""


def _unlike(row: Row, due: Row) -> list[str]:
    row, due = (
        one | {"amounts": read_amounts(one["amounts"])} if "amounts" in one else one for one in (row, due)
    )
    return list(dict.fromkeys(_WORDS.get(name, name) for name, value in due.items() if row[name] != value))
