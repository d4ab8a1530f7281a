"""Verifying the whole search index against the record, and rebuilding it from the record."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Exists, OuterRef

from audit_app.display.plurals import counted
from audit_app.models import Event, RequestSummary
from audit_app.models.index import Selected, Term
from audit_app.recording.events import Change, record_change
from audit_app.search.indexer import read_stale, write
from audit_app.search.writer import sole_writer

from .findings import Finding
from .index_counts import Day, check_day, days_in_use, impossible_tallies, recount_of
from .index_rows import Fault, IndexFinding, check_index, decisions, expected_row, faults_of, stray_terms
from .rows import read
from .walk import EventFilter, walk

KEPT_FAULTS = 100


@dataclass
class Rebuilt:
    """A rebuild's result. `faults` has the first few fixes; `removed`, the ids of rows with no decision."""

    fixed: int = 0
    faults: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    def note(self, finding: Finding) -> None:
        self.fixed += 1
        if self.fixed <= KEPT_FAULTS:
            self.faults.append(finding.text)

    def __str__(self) -> str:
        removed = f", and removed {counted(len(self.removed), 'request')} with no decision in the record"
        return f"Rebuilt the search index: fixed {counted(self.fixed, 'fault')}{removed * bool(self.removed)}"


def check_whole_index() -> Iterator[Finding]:
    for page in decisions():
        yield from check_index({request for request, *_ in page})
    yield from _check_tallies_and_terms()


def rebuild_index(*, actor: str) -> Rebuilt:
    """Fix the index while decisions continue. Fixes and removals are evidence, so they are recorded."""
    rebuilt = Rebuilt()
    for finding in _check_tallies_and_terms():
        rebuilt.note(finding)
    for page in decisions():
        if faults := faults_of({request for request, *_ in page}):
            _fix(faults, rebuilt)
    with sole_writer():
        rebuilt.removed = _remove_undecided()
        stray_terms().delete()
        impossible_tallies().delete()
        if rebuilt.removed:
            change = Change("requests", rebuilt.removed, None)
            record_change(
                actor=actor, summary="Removed requests with no decision from the index", changes=[change]
            )
    for day in days_in_use():
        _count_again(day)
    changes = [Change("faults", rebuilt.faults, None)] if rebuilt.faults else []
    record_change(actor=actor, summary=str(rebuilt), changes=changes)
    return rebuilt


def _check_tallies_and_terms() -> Iterator[IndexFinding]:
    """Run the checks that are not about a single request."""
    for day in days_in_use():
        yield from check_day(day)
    if terms := stray_terms().count():
        yield IndexFinding(f"The search index has {counted(terms, 'term')} with no request.")
    if tallies := impossible_tallies().count():
        yield IndexFinding(f"The dashboard has {counted(tallies, 'count')} with an impossible time.")


def _fix(faults: list[Fault], rebuilt: Rebuilt) -> None:
    """Rewrite these rows.

    A request whose events fail verification keeps its row, which may be all that is left of a lost step.
    """
    requests = {UUID(fault.request_id) for fault in faults}
    found = (item for item in walk(EventFilter(requests=tuple(requests))) if isinstance(item, Finding))
    requests -= {UUID(item.request_id) for item in found if item.request_id}
    rows = RequestSummary.objects.filter(pk__in=requests)
    with sole_writer():
        list(rows.select_for_update(no_key=True).order_by("pk").values("pk"))
        for fault in faults_of(requests):
            _set_row(fault)
            rebuilt.note(fault.finding)
    write(read_stale(rows))


def _set_row(fault: Fault) -> None:
    """Rewrite one row. It is not subtracted from the tallies, so its day must then be counted again."""
    expected, _ = expected_row(fault.row, fault.steps)
    expected |= {"counted": "", "stale": True}
    Term.objects.filter(request=UUID(fault.request_id)).delete()
    if fault.row:
        RequestSummary.objects.filter(pk=fault.request_id).update(
            **expected, revision=fault.row["revision"] + 1
        )
    else:
        RequestSummary.objects.create(pk=fault.request_id, **{"status": "unknown"} | expected)


def _remove_undecided() -> list[str]:
    decided = Event.objects.filter(request_id=OuterRef("pk"), kind=Event.Kind.DECISION)
    rows = RequestSummary.objects.filter(~Exists(decided))
    removed = [request for (request,) in read(rows, "request_id")]
    Selected.objects.filter(request__in=rows).delete()
    # Django's own `delete` would first load the rows, and a tampered row might not load.
    rows._raw_delete(rows.db)
    return removed


def _count_again(day: Day) -> None:
    with sole_writer():
        if any(check_day(day)):
            day.tallies.delete()
            recount_of(day).save()
