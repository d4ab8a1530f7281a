"""Whether some kind of request has become more common than chance would explain."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import exp, lgamma

from django.db.models import Count, Q

from audit_app.search.terms import Requests
from rules_app.models import Watch

COUNTED: dict[str, Q] = {
    Watch.Kind.REFUSALS: Q(action="ACT_REFUSE") | Q(reason="refused"),
    Watch.Kind.FALLBACKS: Q(reason="no_match"),
    Watch.Kind.UNKNOWN: Q(status="unknown"),
}
# A busy agent shows a jump within an hour, and a quiet one only over a day.
WINDOWS = (1, 24)
LEAST_HITS, LEAST_REQUESTS, LEAST_RISE = 5, 20, 2
# The test is repeated every minute, so it must be strict.
MOST_CHANCE = 1e-4
USUAL_DAYS, USUAL_REQUESTS = 7, 10_000


@dataclass(frozen=True)
class Rate:
    hits: int
    requests: int

    @classmethod
    def of(cls, rows: Requests, counted: Q) -> "Rate":
        return cls(**rows.aggregate(hits=Count("pk", filter=counted), requests=Count("pk")))

    @property
    def is_enough(self) -> bool:
        return self.hits >= LEAST_HITS and self.requests >= LEAST_REQUESTS

    def __str__(self) -> str:
        return f"{self.hits:,} of {self.requests:,} requests ({self.hits / self.requests:.1%})"


@dataclass(frozen=True)
class Jump:
    hours: int
    recent: Rate
    usual: Rate
    requests: Requests


def find_jump(rows: Requests, kind: str, hours: int, now: datetime, floor: datetime | None) -> Jump | None:
    """Compare the last `hours` with the week before them. The window does not reach back past `floor`."""
    counted, since = COUNTED[kind], now - timedelta(hours=hours)
    window = rows.filter(at__gt=max(since, floor or since), at__lte=now)
    if not (recent := Rate.of(window, counted)).is_enough:
        return None
    before = rows.filter(at__gt=since - timedelta(days=USUAL_DAYS), at__lte=since).order_by("-at")
    usual = Rate.of(before[:USUAL_REQUESTS], counted)
    return Jump(hours, recent, usual, window.filter(counted)) if is_a_jump(recent, usual) else None


def is_a_jump(recent: Rate, usual: Rate) -> bool:
    has_risen = recent.hits * usual.requests >= LEAST_RISE * usual.hits * recent.requests
    is_enough = recent.is_enough and usual.requests >= LEAST_REQUESTS
    return is_enough and has_risen and chance_of(recent, usual) < MOST_CHANCE


def chance_of(recent: Rate, usual: Rate) -> float:
    """The chance of so many recent hits if the rate had not changed: Fisher's exact test, one-sided."""
    hits = recent.hits + usual.hits
    every_way = _log_choices(recent.requests + usual.requests, hits)
    return sum(
        exp(_log_choices(recent.requests, count) + _log_choices(usual.requests, hits - count) - every_way)
        for count in range(recent.hits, min(hits, recent.requests) + 1)
    )


def _log_choices(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
