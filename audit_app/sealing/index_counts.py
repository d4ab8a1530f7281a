"""Checking the dashboard's tallies against the index rows, for one agent and day at a time."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Q, QuerySet

from audit_app.models import RequestSummary
from audit_app.models.index import Tally
from audit_app.search.tallies import COUNTED, SPANS, Figures, Recount

from .index_rows import IndexFinding, decisions
from .rows import read
from .statements import INVALID

_DAY = SPANS[0]
_ROWS_AT_ONCE = 5000
_LAST_SECOND = int(datetime(9000, 1, 1, tzinfo=UTC).timestamp())
_POSSIBLE = Q(start__gte=0, start__lt=_LAST_SECOND)
_COUNTED_BY = ("agent", "counted", "outcome", "reason", "rule", "intent", "milliseconds", "observed")


class Day(NamedTuple):
    """One agent's day. `start` is midnight in UTC, as Unix time."""

    agent: str
    start: int

    @property
    def tallies(self) -> QuerySet[Tally]:
        return Tally.objects.filter(agent=self.agent, start__gte=self.start, start__lt=self.start + _DAY)


def days_in_use() -> list[Day]:
    """Return the days that have a decision or a tally."""
    starts = read(Tally.objects.filter(_POSSIBLE).distinct(), "agent", "start")
    days = {Day(agent, start - start % _DAY) for agent, start in starts}
    for agent, date in {(agent, at[:10]) for page in decisions() for _, agent, at in page}:
        with suppress(ValueError):  # The event was tampered with, which another check reports.
            days.add(Day(agent, int(datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp())))
    return sorted(day for day in days if day.agent != INVALID and 0 <= day.start < _LAST_SECOND)


def impossible_tallies() -> QuerySet[Tally]:
    return Tally.objects.exclude(_POSSIBLE)


def check_day(day: Day) -> Iterator[IndexFinding]:
    """Compare a day's tallies with its rows.

    Rows and tallies commit together, so a span whose tallies change during the check is skipped.
    """
    stored, expected = _stored(day), recount_of(day).changes()
    if wrong := _spans_that_differ(stored, expected):
        wrong -= _spans_that_differ(stored, _stored(day))
    if wrong:
        date = datetime.fromtimestamp(day.start, UTC).date()
        yield IndexFinding(
            f"The dashboard's counts for {day.agent} on {date} (UTC) do not match its requests."
        )


def recount_of(day: Day) -> Recount:
    """Count a day's rows. A busy day is read in parts, to bound the memory."""
    recount, midnight, whole = Recount(), datetime.fromtimestamp(day.start, UTC), timedelta(days=1)
    rows = RequestSummary.objects.filter(agent=day.agent)
    parts = 1 + rows.filter(at__gte=midnight, at__lt=midnight + whole).count() // _ROWS_AT_ONCE
    for since, until in pairwise(midnight + whole * part / parts for part in range(parts + 1)):
        for at, *values in read(rows.filter(at__gte=since, at__lt=until), "at", *_COUNTED_BY):
            row = RequestSummary(**dict(zip(_COUNTED_BY, values, strict=True)))
            with suppress(ValueError):  # Another check reports an unreadable row.
                row.at = datetime.fromisoformat(at)
                if COUNTED.fullmatch(row.counted):
                    recount.add(row)
    return recount


def _stored(day: Day) -> Figures:
    rows = read(day.tallies, "agent", "span", "facet", "start", "value", "requests", "total")
    return {
        (agent, span, facet, start, value): (count, total)
        for agent, span, facet, start, value, count, total in rows
        if count or total
    }


def _spans_that_differ(first: Figures, second: Figures) -> set[tuple[int, int]]:
    return {(span, start) for (_, span, _, start, _), _ in first.items() ^ second.items()}
