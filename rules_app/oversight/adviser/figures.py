"""How often the adviser agreed with people, and how long a verdict took, as lines over runs of verdicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from django.utils import timezone
from django.utils.dateformat import format as format_date

from rules_app.models.adviser import Answer, Example

CHARTED, LATEST = 2000, 50
# The plot's edges, in a picture of 600 by 220.
LEFT, RIGHT, TOP, BOTTOM = 56, 570, 12, 194

_MOST_RUNS, _LEAST_IN_A_RUN, _LABELS = 20, 10, 5
_DAY = 86400
_STEPS = (1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21600, 43200)
_UNITS = ((_DAY, "d"), (3600, "h"), (60, "min"), (1, "s"))


class Row(NamedTuple):
    decided_at: datetime
    answer: str
    advised: str
    saw_advice: bool
    waited_seconds: float


class Point(NamedTuple):
    x: float
    y: float
    title: str


@dataclass(frozen=True)
class Chart:
    """`levels` and `times` are the axes' labels, by place."""

    points: list[Point]
    baseline: list[Point]
    levels: list[tuple[float, str]]
    times: list[tuple[float, str]]


class Share(NamedTuple):
    agreed: int
    among: int

    def __str__(self) -> str:
        return f"{self.agreed / self.among:.0%}" if self.among else "–"


def duration(seconds: float) -> str:
    size, unit = next((one for one in _UNITS if seconds >= one[0]), _UNITS[-1])
    return f"{round(seconds / size, 1 if size > 1 and seconds < 10 * size else 0):g} {unit}"


class Figures:
    def __init__(self, agent_id: int) -> None:
        newest = Example.objects.filter(agent_id=agent_id).order_by("-decided_at")[:CHARTED]
        self.rows = [Row(*row) for row in newest.values_list(*Row._fields)][::-1]
        advised = [row for row in self.rows if row.advised]
        self.commoner = max(Answer.values, key=lambda side: sum(row.answer == side for row in advised))
        self.latest = _share(advised[-LATEST:])
        self.unseen = _share([row for row in advised if not row.saw_advice][-LATEST:])
        self.guessing = self._guessing(advised[-LATEST:])
        self.wait = duration(_wait(self.rows[-LATEST:])) if self.rows else "–"
        self.agreement = self._agreement(_runs(advised)) if advised else None
        self.waits = _waits(_runs(self.rows)) if self.rows else None

    def _guessing(self, rows: Sequence[Row]) -> Share:
        return Share(sum(row.answer == self.commoner for row in rows), len(rows))

    def _agreement(self, runs: list[list[Row]]) -> Chart:
        def line(share: Callable[[Sequence[Row]], Share]) -> list[Point]:
            shares = list(map(share, runs))
            titles = [f"{one.agreed} of {one.among}" for one in shares]
            return _points(runs, [one.agreed / one.among for one in shares], titles)

        return Chart(line(_share), line(self._guessing), _levels(lambda part: f"{part:.0%}"), _times(runs))


def _share(rows: Sequence[Row]) -> Share:
    return Share(sum(row.answer == row.advised for row in rows), len(rows))


def _wait(rows: Sequence[Row]) -> float:
    return median(row.waited_seconds for row in rows)


def _waits(runs: list[list[Row]]) -> Chart:
    waits = list(map(_wait, runs))
    top = 4 * next((step for step in _STEPS if 4 * step >= max(waits)), _DAY * (max(waits) // (4 * _DAY) + 1))
    points = _points(runs, [wait / top for wait in waits], list(map(duration, waits)))
    return Chart(points, [], _levels(lambda part: duration(part * top)), _times(runs))


def _runs(rows: list[Row]) -> list[list[Row]]:
    count = max(1, min(_MOST_RUNS, len(rows) // _LEAST_IN_A_RUN))
    return [rows[start:end] for start, end in pairwise(len(rows) * n // count for n in range(count + 1))]


def _x(number: int, count: int) -> float:
    return round(LEFT + (RIGHT - LEFT) * (number + 0.5) / count, 1)


def _y(part: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * part, 1)


def _when(run: list[Row], pattern: str) -> str:
    return format_date(timezone.localtime(run[-1].decided_at), pattern)


def _points(runs: list[list[Row]], heights: list[float], titles: list[str]) -> list[Point]:
    return [
        Point(_x(number, len(runs)), _y(height), f"Up to {_when(run, 'j M, H:i')}: {title}")
        for number, (run, height, title) in enumerate(zip(runs, heights, titles, strict=True))
    ]


def _levels(label: Callable[[float], str]) -> list[tuple[float, str]]:
    return [(_y(line / 4), label(line / 4)) for line in range(5)]


def _times(runs: list[list[Row]]) -> list[tuple[float, str]]:
    brief = runs[-1][-1].decided_at - runs[0][0].decided_at < timedelta(days=5)
    numbers = range(len(runs) - 1, -1, len(runs) // -_LABELS)
    return [(_x(n, len(runs)), _when(runs[n], "j M, H:i" if brief else "j M")) for n in numbers]
