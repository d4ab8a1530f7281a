"""The geometry of the console's SVG charts. The template `audit/display/chart.html` draws a `Chart`."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from django.utils import timezone
from django.utils.dateformat import format as format_date

from audit_app.models import Event

GRID_STEPS = 4
_LABEL_WIDTH = 40


class Point(NamedTuple):
    x: float
    y: float
    title: str


class Block(NamedTuple):
    """One outcome's part of a stacked bar."""

    outcome: str
    requests: int
    when: str
    href: str
    x: float
    y: float
    width: float
    height: float


class ReleaseLine(NamedTuple):
    """A dashed line at the time of a release. `label` is empty if the next line leaves no room for it."""

    event: Event
    label: str
    x: float


class Chart:
    """A chart of bars or lines over time, whose vertical axis runs from 0 to `maximum`.

    A `position` is a fraction of the horizontal axis, from 0 at the left to 1 at the right.
    """

    def __init__(self, width: int, height: int, maximum: float, axis_label: Callable[[float], str]) -> None:
        self.width, self.height, self._maximum = width, height, maximum
        self.left, self.right, self.top, self.bottom = 60, width - 24, 28, height - 24
        values = (maximum * step / GRID_STEPS for step in range(GRID_STEPS + 1))
        self.y_labels = [(self._y(value), axis_label(value)) for value in values]
        self.x_labels: list[tuple[float, str]] = []
        self.blocks: list[Block] = []
        self.releases: list[ReleaseLine] = []
        self.points: list[Point] = []
        self.baseline: list[Point] = []

    def point(self, position: float, value: float, title: str) -> Point:
        return Point(self._x(position), self._y(value), title)

    def label_times(self, labels: Sequence[tuple[float, str]], at_most: int) -> None:
        """Label the horizontal axis at even intervals, always including the latest time."""
        self.x_labels = [(self._x(position), text) for position, text in labels[:: len(labels) // -at_most]]

    def add_bar(self, start: float, end: float, when: str, parts: Iterable[tuple[str, int, str]]) -> None:
        """Stack `parts`, each an outcome, its count and its link, between two positions."""
        gap, total = (end - start) / 10, 0
        x, width = self._x(start + gap), round(self._x(end - gap) - self._x(start + gap), 2)
        for outcome, count, href in parts:
            base, total = self._y(total), total + count
            y = self._y(total)
            self.blocks.append(Block(outcome, count, when, href, x, y, width, round(base - y, 2)))

    def mark_releases(self, releases: Sequence[tuple[float, Event, str]]) -> None:
        """Each release is a position, its event and its label, oldest first."""
        xs = [self._x(position) for position, _, _ in releases]
        for (_, event, label), (x, next_x) in zip(releases, pairwise([*xs, float("inf")]), strict=True):
            self.releases.append(ReleaseLine(event, label if next_x - x >= _LABEL_WIDTH else "", x))

    def _x(self, position: float) -> float:
        return round(self.left + (self.right - self.left) * position, 2)

    def _y(self, value: float) -> float:
        return round(self.bottom - (self.bottom - self.top) * value / self._maximum, 2)


def axis_maximum(highest: float, steps: Iterable[int]) -> int:
    """Return the lowest axis maximum that fits `highest`, with grid lines one of the rising `steps` apart."""
    return GRID_STEPS * next(step for step in steps if GRID_STEPS * step >= highest)


def local_time(moment: datetime, pattern: str) -> str:
    return format_date(timezone.localtime(moment), pattern)
