"""Holding the search index against the record. Lists and sums are made from it, and it is not sealed."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any

from django.db.models import F

from audit_app.index.summaries import THEIRS, measures_of, texts_of
from audit_app.models import Event, RequestSummary
from audit_app.models.index import read_amounts

from .findings import Finding
from .keys import is_authentic
from .rows import PAGE, pages, read, read_entries
from .statements import ODD, Entry

Row = dict[str, Any]

_COLUMNS = ("request_id", "at", "agent", "version", "amounts", *texts_of({}))


def check_whole_index() -> Iterator[Finding]:
    for ids in pages(Event.objects.filter(kind=Event.Kind.DECISION), PAGE // 5):
        requests = {request for (request,) in read(Event.objects.filter(pk__in=ids), "request_id")}
        yield from check_index(requests - {None, ODD})


def check_index(requests: Collection[Any]) -> Iterator[Finding]:
    """A row that moves on while its events are read is passed over, as is one whose events are not sound."""
    rows, steps = _rows(requests), defaultdict(list)
    for entry in read_entries(Event.objects.filter(request_id__in=requests)):
        steps[str(entry.request_id)].append(entry)
    faults = {request: fault for request, some in steps.items() if (fault := _fault(rows.get(request), some))}
    again = _rows(faults)
    for request, fault in faults.items():
        if again.get(request) == rows.get(request) and all(map(_is_sound, steps[request])):
            yield Finding(f"Request {request} is in the record, but {fault}.", request_id=request)


def _rows(requests: Collection[Any]) -> dict[str, Row]:
    found = read(RequestSummary.objects.filter(pk__in=requests), *_COLUMNS, more=(F("erased"),))
    return {row[0]: dict(zip((*_COLUMNS, "erased"), row, strict=True)) for row in found}


def _is_sound(entry: Entry) -> bool:
    return is_authentic(entry) and (entry.is_whole or entry.erased_by is not None)


def _fault(row: Row | None, steps: list[Entry]) -> str:
    decision = next((step for step in steps if step.kind == Event.Kind.DECISION), None)
    if decision is None:
        return ""
    if row is None:
        return "was removed from the search index, so no list shows it"
    wrong = ["time"] * (row["at"] != decision.at)
    wrong += [name for name in ("agent", "version") if row[name] != getattr(decision, name)]
    try:
        wrong += _unlike(row, decision) if decision.salt else []
        if steps[-1].salt and json.loads(steps[-1].content)["status"] != row["status"]:
            wrong.append("status")
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
        return "its row of the search index cannot be read"
    return f"the search index gives another {', '.join(wrong)} for it" if wrong else ""


def _unlike(row: Row, decision: Entry) -> list[str]:
    content = json.loads(decision.content, parse_float=Decimal)
    due = texts_of(content) | {"amounts": measures_of(content)["amounts"]} | (THEIRS if row["erased"] else {})
    wrong = [name for name in texts_of({}) if name != "status" and row[name] != due[name]]
    return wrong + ["amount"] * (read_amounts(row["amounts"]) != read_amounts(due["amounts"]))
