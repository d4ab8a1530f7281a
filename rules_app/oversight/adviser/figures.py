"""The adviser page's figures: how often the adviser agreed with staff, and how long verdicts took.

In the charts, each point stands for a group of consecutive verdicts.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import chain, count, pairwise
from statistics import median
from typing import NamedTuple

from audit_app.display.charts import Chart, Point, axis_maximum, local_time
from rules_app.models.adviser import Answer, Example

# How many of the newest verdicts the charts cover, and how many the headline figures cover.
CHARTED, LATEST = 2000, 50

_MAX_GROUPS, _MIN_GROUP_SIZE = 20, 10
_DAY = 86400
_AXIS_STEPS = (1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21600, 43200)
_UNITS = ((_DAY, "d"), (3600, "h"), (60, "min"), (1, "s"))


class Row(NamedTuple):
    decided_at: datetime
    answer: str
    advised: str
    saw_advice: bool
    waited_seconds: float


class Agreement(NamedTuple):
    agreed: int
    among: int

    def __str__(self) -> str:
        return f"{self.agreed / self.among:.0%}" if self.among else "–"


def duration(seconds: float) -> str:
    size, unit = next((pair for pair in _UNITS if seconds >= pair[0]), _UNITS[-1])
    return f"{round(seconds / size, 1 if size > 1 and seconds < 10 * size else 0):g} {unit}"


class Figures:
    """`guessing` is the baseline: the agreement that always giving the `commoner` answer would reach.

    `unseen` is the agreement on verdicts that staff gave without seeing the advice.
    """

    def __init__(self, agent_id: int) -> None:
        newest = Example.objects.filter(agent_id=agent_id).order_by("-decided_at")[:CHARTED]
        self.rows = [Row(*row) for row in newest.values_list(*Row._fields)][::-1]
        advised = [row for row in self.rows if row.advised]
        self.commoner = max(Answer.values, key=lambda side: sum(row.answer == side for row in advised))
        self.latest = _agreement(advised[-LATEST:])
        self.unseen = _agreement([row for row in advised if not row.saw_advice][-LATEST:])
        self.guessing = self._guessing(advised[-LATEST:])
        self.wait = duration(_median_wait(self.rows[-LATEST:])) if self.rows else "–"
        self.agreement = self._agreement_chart(_groups(advised)) if advised else None
        self.waits = _wait_chart(_groups(self.rows)) if self.rows else None

    def _guessing(self, rows: Sequence[Row]) -> Agreement:
        return Agreement(sum(row.answer == self.commoner for row in rows), len(rows))

    def _agreement_chart(self, groups: list[list[Row]]) -> Chart:
        chart = _empty_chart(groups, 1, "{:.0%}".format)
        chart.points, chart.baseline = (
            _line(chart, groups, [(agreed / among, f"{agreed} of {among}") for agreed, among in counts])
            for counts in (map(_agreement, groups), map(self._guessing, groups))
        )
        return chart


def _agreement(rows: Sequence[Row]) -> Agreement:
    return Agreement(sum(row.answer == row.advised for row in rows), len(rows))


def _median_wait(rows: Sequence[Row]) -> float:
    return median(row.waited_seconds for row in rows)


def _wait_chart(groups: list[list[Row]]) -> Chart:
    waits = list(map(_median_wait, groups))
    chart = _empty_chart(groups, axis_maximum(max(waits), chain(_AXIS_STEPS, count(_DAY, _DAY))), duration)
    chart.points = _line(chart, groups, [(wait, duration(wait)) for wait in waits])
    return chart


def _groups(rows: list[Row]) -> list[list[Row]]:
    total = max(1, min(_MAX_GROUPS, len(rows) // _MIN_GROUP_SIZE))
    return [rows[start:end] for start, end in pairwise(len(rows) * n // total for n in range(total + 1))]


def _times(groups: list[list[Row]], pattern: str) -> list[tuple[float, str]]:
    """Return each group's position on the horizontal axis, and the time of its last verdict."""
    return [((n + 0.5) / len(groups), local_time(g[-1].decided_at, pattern)) for n, g in enumerate(groups)]


def _empty_chart(groups: list[list[Row]], maximum: float, axis_label: Callable[[float], str]) -> Chart:
    chart = Chart(600, 234, maximum, axis_label)
    is_brief = groups[-1][-1].decided_at - groups[0][0].decided_at < timedelta(days=5)
    chart.label_times(_times(groups, "j M, H:i" if is_brief else "j M"), at_most=5)
    return chart


def _line(chart: Chart, groups: list[list[Row]], values: list[tuple[float, str]]) -> list[Point]:
    return [
        chart.point(position, value, f"Up to {when}: {text}")
        for (position, when), (value, text) in zip(_times(groups, "j M, H:i"), values, strict=True)
    ]
