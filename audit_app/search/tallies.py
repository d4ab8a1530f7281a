"""Precomputed counts of requests, so that a figure costs the same however many requests it covers.

Spans are in UTC. The shortest is a quarter of an hour, from which any time zone's hours and days add up.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from audit_app.models.index import RequestSummary, Tally

from .flags import Flag
from .writer import run_for_rows

SPANS = (86400, 3600, 900)
# Each band of latency starts at one of these milliseconds, and ends before the next.
BANDS = (0, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000)
FACETS = (
    *("dry run", "observed", "outcome", "status", "reason", "rule", "flag", "fallback", "erased"),
    *("latency", "tokens"),
)
# With these reasons, the request's rule lacked a value and so did not match.
UNDECIDED_REASONS = ("missing_value", "state_unavailable")
# Matches the result of `as_counted`, or the empty text of a row that is not counted yet.
COUNTED = re.compile(r"([a-z_]+( [0-9]{1,18}){3}( erased)?)?")

_TABLE = Tally._meta.db_table
_ADD = f"""
    INSERT INTO {_TABLE} (agent, span, facet, start, value, requests, total)
    {{rows}}
    ON CONFLICT (agent, span, facet, start, value)
    DO UPDATE SET requests = {_TABLE}.requests + excluded.requests, total = {_TABLE}.total + excluded.total
"""
_DROP_EMPTY = f"""
    DELETE FROM {_TABLE}
    WHERE (agent, span, facet, start, value) IN (SELECT * FROM ({{rows}}) AS places) AND requests = 0
"""

TallyKey = tuple[str, int, str, int, str]
# The number of requests and their total, for each tally.
Figures = dict[TallyKey, tuple[int, int]]


def as_counted(row: RequestSummary) -> str:
    """Return the text for a row's `counted` column.

    An erased request has lost its intent, so its fallback is counted apart from fallbacks that never had one.
    """
    apart = " erased" if row.erased and row.flags & Flag.FALLBACK else ""
    return f"{row.status} {int(row.flags)} {row.input_tokens} {row.output_tokens}{apart}"


class Recount:
    """Pending changes to the tallies: subtract a row, change it, and add it again.

    Read the rows and call `save` inside one `sole_writer`, or `among_indexers` with the rows locked.
    """

    def __init__(self) -> None:
        self._requests, self._totals = Counter[TallyKey](), Counter[TallyKey]()

    def subtract(self, row: RequestSummary) -> None:
        self._count(row, -1)

    def add(self, row: RequestSummary) -> None:
        self._count(row, 1)

    def changes(self) -> Figures:
        requests, totals = _in_every_span(self._requests), _in_every_span(self._totals)
        return {key: (count, totals[key]) for key, count in requests.items() if count or totals[key]}

    def save(self) -> None:
        changes = dict(sorted(self.changes().items()))  # Indexers that lock in one order cannot deadlock.
        run_for_rows(_ADD, [(*key, *figures) for key, figures in changes.items()])
        run_for_rows(_DROP_EMPTY, [key for key, (count, _) in changes.items() if count < 0])

    def _count(self, row: RequestSummary, sign: int) -> None:
        second = int(row.at.timestamp())
        for facet, value, total in _facets(row):
            key = (row.agent, SPANS[-1], facet, second - second % SPANS[-1], value)
            self._requests[key] += sign
            self._totals[key] += sign * total


def _in_every_span(in_shortest: Counter[TallyKey]) -> Counter[TallyKey]:
    sums = Counter[TallyKey]()
    for (agent, _, facet, start, value), count in in_shortest.items():
        for span in SPANS:
            sums[agent, span, facet, start - start % span, value] += count
    return sums


def _facets(row: RequestSummary) -> Iterator[tuple[str, str, int]]:
    if not row.counted:
        return
    status, *numbers = row.counted.removesuffix(" erased").split()
    flags, input_tokens, output_tokens = map(int, numbers)
    if status == "dry_run":
        yield "dry run", "", 0
        return
    if row.observed:
        yield "observed", row.observed, 0
        return
    yield from (("outcome", row.outcome, 0), ("status", status, 0), ("reason", row.reason, 0))
    yield from (("flag", str(flag.name).lower(), 0) for flag in Flag(flags))
    if row.rule and row.reason not in UNDECIDED_REASONS:
        yield "rule", row.rule, 0
    if flags & Flag.FALLBACK:
        yield ("erased", "fallback", 0) if row.counted.endswith(" erased") else ("fallback", row.intent, 0)
    if flags & Flag.MODEL:
        yield from (("tokens", "input", input_tokens), ("tokens", "output", output_tokens))
    if row.milliseconds is not None:
        yield "latency", str(BANDS[bisect_right(BANDS, row.milliseconds) - 1]), row.milliseconds
