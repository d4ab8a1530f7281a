"""Outcomes over time as stacked bars, with the releases among them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count, pairwise
from typing import TYPE_CHECKING

from django.db.models import Q
from django.utils import timezone
from django.utils.dateformat import format as format_date

from audit_app.models import Event
from audit_app.search.choices import OUTCOMES
from audit_app.search.releases import release_changes

if TYPE_CHECKING:
    from audit_app.search.dashboard import Period

# The plot's edges, in a picture of 1200 by 250.
LEFT, RIGHT, TOP, BOTTOM = 60, 1190, 28, 226

_LABELS = 12
_ROOM_FOR_A_LABEL = 40


@dataclass(frozen=True)
class Block:
    outcome: str
    requests: int
    when: str
    href: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Release:
    """`label` is empty where the next release is too near to leave room for it."""

    event: Event
    label: str
    x: float


@dataclass(frozen=True)
class Chart:
    """`levels` and `times` are the axes' labels, by place."""

    blocks: list[Block]
    levels: list[tuple[float, int]]
    times: list[tuple[float, str]]
    releases: list[Release]


def draw(agent: str, period: "Period", bars: list[Counter[str]], link: Callable[..., str]) -> Chart:
    step = _round_step(max(bar.total() for bar in bars))
    unit, blocks, times = (BOTTOM - TOP) / (4 * step), [], []
    for number, (bar, (since, until)) in enumerate(zip(bars, pairwise(period.edges), strict=True)):
        left, right, y = _x(period, since), _x(period, until), float(BOTTOM)
        gap, when = (
            (right - left) / 10,
            format_date(timezone.localtime(since), "H:i" if period.hourly else "j M"),
        )
        for outcome in filter(bar.get, OUTCOMES):
            height, href = unit * bar[outcome], link(since=since, until=until, outcome=outcome)
            y -= height
            box = (left + gap, y, right - left - 2 * gap, height)
            blocks.append(Block(outcome, bar[outcome], when, href, *(round(side, 2) for side in box)))
        if number % -(-len(bars) // _LABELS) == 0:
            times.append((round((left + right) / 2, 2), when))
    levels = [(round(BOTTOM - unit * step * line, 2), step * line) for line in range(5)]
    return Chart(blocks, levels, times, list(_releases(agent, period)))


def _round_step(highest: int) -> int:
    """The least round number of which four reach `highest`."""
    steps = (int(digit * 10**power) for power in count() for digit in (1, 2, 3, 5))
    return next(step for step in steps if 4 * step >= highest)


def _x(period: "Period", moment: datetime) -> float:
    return LEFT + (RIGHT - LEFT) * ((moment - period.since) / (period.until - period.since))


def _releases(agent: str, period: "Period") -> Iterator[Release]:
    labels: dict[Event, str] = {}
    for event, change in release_changes(agent, Q(at__gte=period.since, at__lt=period.until)):
        labels[event] = labels.get(event, "canary") if change["place"] == "canary" else f"v{event.version}"
    events = list(labels.items())
    places = [round(_x(period, event.at), 2) for event, _ in events]
    for (event, label), (x, following) in zip(events, pairwise([*places, 2.0 * RIGHT]), strict=True):
        yield Release(event, label if following - x >= _ROOM_FOR_A_LABEL else "", x)
