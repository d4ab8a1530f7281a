"""Requests summed beforehand, so that a figure costs the same however many it counts.

Spans are in UTC. Every time zone's days and hours are made of its quarter hours, so none is assumed.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from audit_app.models.index import RequestSummary, Tally

from .flags import Flag
from .writing import for_all

SPANS = (86400, 3600, 900)
# Each band of latency starts at one of these milliseconds, and ends before the next.
BANDS = (0, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000)
FACETS = ("dry run", "outcome", "status", "reason", "rule", "flag", "fallback", "latency", "tokens")
# With these reasons a request's rule only waited for a value, and was not hit.
IN_DOUBT = ("missing_value", "state_unavailable")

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

Place = tuple[str, int, str, int, str]


def as_counted(row: RequestSummary) -> str:
    return f"{row.status} {int(row.flags)} {row.input_tokens} {row.output_tokens}"


class Recount:
    """Take a row out, change it and put it in again. Save as the `sole_writer` that read it."""

    def __init__(self) -> None:
        self._requests, self._totals = Counter[Place](), Counter[Place]()

    def take_out(self, row: RequestSummary) -> None:
        self._add(row, -1)

    def put_in(self, row: RequestSummary) -> None:
        self._add(row, 1)

    def save(self) -> None:
        requests, totals = _in_every_span(self._requests), _in_every_span(self._totals)
        changes = [(*place, count, totals[place]) for place, count in requests.items()]
        for_all(_ADD, [change for change in changes if any(change[-2:])])
        for_all(_DROP_EMPTY, [place for place, count in requests.items() if count < 0])

    def _add(self, row: RequestSummary, sign: int) -> None:
        second = int(row.at.timestamp())
        for facet, value, total in _facets(row):
            place = (row.agent, SPANS[-1], facet, second - second % SPANS[-1], value)
            self._requests[place] += sign
            self._totals[place] += sign * total


def _in_every_span(in_shortest: Counter[Place]) -> Counter[Place]:
    sums = Counter[Place]()
    for (agent, _, facet, start, value), count in in_shortest.items():
        for span in SPANS:
            sums[agent, span, facet, start - start % span, value] += count
    return sums


def _facets(row: RequestSummary) -> Iterator[tuple[str, str, int]]:
    if not row.counted:
        return
    status, *numbers = row.counted.split()
    flags, input_tokens, output_tokens = map(int, numbers)
    if status == "dry_run":
        yield "dry run", "", 0
        return
    yield from (("outcome", row.outcome, 0), ("status", status, 0), ("reason", row.reason, 0))
    yield from (("flag", str(flag.name).lower(), 0) for flag in Flag(flags))
    if row.rule and row.reason not in IN_DOUBT:
        yield "rule", row.rule, 0
    if flags & Flag.FALLBACK:
        yield "fallback", row.intent, 0
    if flags & Flag.MODEL:
        yield from (("tokens", "input", input_tokens), ("tokens", "output", output_tokens))
    if row.milliseconds is not None:
        yield "latency", str(BANDS[bisect_right(BANDS, row.milliseconds) - 1]), row.milliseconds
