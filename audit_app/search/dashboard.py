"""An agent's dashboard: figures over a period, read from the tallies. Each figure links to its requests."""

import itertools
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Q, Sum
from django.urls import reverse
from django.utils import timezone

from audit_app.display.charts import Chart, axis_maximum, local_time
from audit_app.display.labels import Labels
from audit_app.models import Event
from audit_app.models.index import Tally

from .choices import FLAGS, OUTCOMES, band_label, duration
from .filters import query_for
from .indexer import catch_up
from .periods import midnight
from .releases import release_changes
from .tallies import BANDS, FACETS, SPANS

PERIODS = {"24h": "24 hours", "7d": "7 days", "30d": "30 days", "90d": "90 days"}
DEFAULT_PERIOD = "7d"


@dataclass(frozen=True)
class Period:
    """A dashboard's period in the site's time zone, ending with the current hour or day.

    `edges` has the start of each hour or day, and then the period's end, in UTC.
    """

    edges: list[datetime]
    hourly: bool

    @classmethod
    def ending(cls, now: datetime, name: str) -> "Period":
        local, count = timezone.localtime(now), int(name[:-1])
        steps = range(1 - count, 2)
        if name.endswith("h"):
            hour = local.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
            return cls([hour + timedelta(hours=step) for step in steps], hourly=True)
        days = (local.date() + timedelta(days=step) for step in steps)
        midnights = list(map(midnight, days))
        return cls(midnights, hourly=False)

    @property
    def since(self) -> datetime:
        return self.edges[0]

    @property
    def until(self) -> datetime:
        return self.edges[-1]

    @property
    def seconds(self) -> list[int]:
        return [int(edge.timestamp()) for edge in self.edges]

    def position(self, moment: datetime) -> float:
        """Return how far into the period `moment` is, from 0 to 1."""
        return (moment - self.since) / (self.until - self.since)


ByFacet = defaultdict[str, Counter[str]]


def over_the_period(agent: str, period: Period) -> tuple[ByFacet, ByFacet]:
    """Return counts and totals by facet and value. The cost grows with the period, not with requests."""
    requests, totals = ByFacet(Counter), ByFacet(Counter)
    tallies = Tally.objects.filter(_covering([agent], period.seconds[0], period.seconds[-1], SPANS))
    sums = tallies.values_list("facet", "value").annotate(Sum("requests"), Sum("total"))
    for facet, value, count, total in sums:
        requests[facet][value], totals[facet][value] = count, total
    return requests, totals


def by_agent(agents: Sequence[str], period: Period) -> defaultdict[str, ByFacet]:
    """Return each agent's counts by facet and value, from one query."""
    counts = defaultdict[str, ByFacet](lambda: ByFacet(Counter))
    tallies = Tally.objects.filter(_covering(agents, period.seconds[0], period.seconds[-1], SPANS))
    for agent, facet, value, count in tallies.values_list("agent", "facet", "value").annotate(
        Sum("requests")
    ):
        counts[agent][facet][value] = count
    return counts


def outcomes_over_time(agent: str, period: Period) -> list[Counter[str]]:
    edges = period.seconds
    span = next(span for span in SPANS if not any(edge % span for edge in edges))
    tallies = Tally.objects.filter(
        agent=agent, span=span, facet="outcome", start__gte=edges[0], start__lt=edges[-1]
    )
    bars = [Counter[str]() for _ in edges[1:]]
    for start, outcome, count in tallies.values_list("start", "value", "requests"):
        bars[bisect_right(edges, start) - 1][outcome] += count
    return bars


def _covering(agents: Sequence[str], since: int, until: int, spans: tuple[int, ...]) -> Q:
    """Select the tallies that cover a period: whole days where they fit, and shorter spans at the ends.

    Each alternative repeats the agents, span and facets, so that it can use the primary key.
    """
    if since >= until:
        return Q()
    span, shorter = spans[0], spans[1:]
    first, last = since + -since % span, until - until % span
    if first >= last:
        return _covering(agents, since, until, shorter)
    whole = Q(agent__in=agents, span=span, facet__in=FACETS, start__gte=first, start__lt=last)
    return whole | _covering(agents, since, first, shorter) | _covering(agents, last, until, shorter)


COMMONEST = 8


@dataclass(frozen=True)
class Figure:
    """A count of `requests` out of `among`, with a link that lists exactly those requests."""

    label: str
    requests: int
    href: str
    among: int

    @property
    def percent(self) -> float:
        return 100 * self.requests / self.among if self.among else 0

    @property
    def share(self) -> str:
        """The percentage, never rounded down to 0% or up to 100%."""
        if 0 < self.requests < self.among:
            return "<0.1%" if self.percent < 0.1 else f"{min(self.percent, 99.9):.1f}%"
        return f"{self.percent:.0f}%" if self.among else "–"


class Dashboard:
    """The figures of one agent over one period. `labels` are those of its live version."""

    def __init__(self, agent: str, period: Period, labels: Labels) -> None:
        self.agent, self.period, self._rules, self._intents = agent, period, labels.rules, labels.intents
        self.behind = not catch_up([agent])
        self._list = reverse("audit")
        self._requests, self._totals = over_the_period(agent, period)
        self._count = self._requests["outcome"].total()

    def link(self, flags: Sequence[str] = ("real",), **filters: Any) -> str:
        during = {"agent": self.agent, "since": self.period.since, "until": self.period.until}
        flags = [*flags, "enforced"] if "real" in flags and self.observed else flags
        return f"{self._list}?{query_for(during | filters | {'flag': list(flags)})}"

    def everything(self) -> Figure:
        return Figure("Requests", self._count, self.link(), self._count)

    def dry_runs(self) -> Figure:
        return Figure("Dry runs", self._requests["dry run"][""], self.link((), status="dry_run"), 0)

    @property
    def observed(self) -> int:
        """How many calls were only observed. Like dry runs, they are in no other figure."""
        return self._requests["observed"].total()

    def outcomes(self) -> list[Figure]:
        return [self._figure(outcome, "outcome", outcome) for outcome in OUTCOMES]

    @cached_property
    def chart(self) -> Chart:
        """Outcomes over time as stacked bars, with a line at each release."""
        period, bars, labels = self.period, outcomes_over_time(self.agent, self.period), []
        steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 3, 5))
        chart = Chart(1200, 250, axis_maximum(max(bar.total() for bar in bars), steps), "{:,.0f}".format)
        for bar, (since, until) in zip(bars, itertools.pairwise(period.edges), strict=True):
            start, end = period.position(since), period.position(until)
            when = local_time(since, "H:i" if period.hourly else "j M")
            parts = (
                (outcome, bar[outcome], self.link(since=since, until=until, outcome=outcome))
                for outcome in filter(bar.get, OUTCOMES)
            )
            chart.add_bar(start, end, when, parts)
            labels.append(((start + end) / 2, when))
        chart.label_times(labels, at_most=12)
        releases: dict[Event, str] = {}
        for event, change in release_changes(self.agent, Q(at__gte=period.since, at__lt=period.until)):
            is_canary = change["place"] == "canary"
            releases[event] = releases.get(event, "canary") if is_canary else f"v{event.version}"
        chart.mark_releases([(period.position(event.at), event, label) for event, label in releases.items()])
        return chart

    def rule_hits(self) -> list[tuple[Figure, str | None]]:
        """Return each rule's figure with its name, or with None if the live version no longer has it."""
        hits = sorted(self._requests["rule"].items(), key=lambda hit: (-hit[1], hit[0]))
        return [
            (Figure(rule, count, self.link(("real", "hit"), rule=rule), self._count), self._rules.get(rule))
            for rule, count in hits
        ]

    def never_hit(self) -> list[tuple[str, str]]:
        return [(rule, name) for rule, name in self._rules.items() if not self._requests["rule"][rule]]

    def fallback(self) -> Figure:
        return self._flagged("fallback")

    def fallback_intents(self) -> list[Figure]:
        counts, erased = self._requests["fallback"], self._requests["erased"]["fallback"]
        among = counts.total() + erased
        figures = []
        for intent, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:COMMONEST]:
            flags = ("real", "fallback") if intent else ("real", "fallback", "no_intent")
            label = self._intents.get(intent, intent) or "No intent"
            figures.append(Figure(label, count, self.link(flags, intent=intent), among))
        if erased:
            figures.append(Figure("Erased", erased, self.link(("real", "fallback", "erased")), among))
        return figures

    def not_understood(self) -> Figure:
        return self._figure("Understood with low confidence", "reason", "low_confidence")

    def failed(self) -> Figure:
        """Count failed actions, except half-done sequences, which have that status but had an effect."""
        count = self._requests["status"]["failed"] - self.half_done().requests
        href = self.link(("real", "not_half_done"), status="failed")
        return Figure("The action failed", count, href, self._count)

    def half_done(self) -> Figure:
        return self._flagged("half_done")

    def failures(self) -> list[Figure]:
        return [
            self.failed(),
            self.half_done(),
            self._figure("The outcome is unknown", "status", "unknown"),
            self._figure("Stopped when checked again", "status", "stale"),
            self._figure("State could not be read", "reason", "state_unavailable"),
            self._figure("No model gave a usable answer", "reason", "model_unavailable"),
            self._figure("A precheck failed", "reason", "precheck_failed"),
            self.paused(),
            self._flagged("report_refused"),
        ]

    def paused(self) -> Figure:
        count = self._requests["reason"]["paused"] + self._requests["flag"]["paused_hold"]
        return Figure("Effects were paused", count, self.link(reason="paused"), self._count)

    def reported_done(self) -> Figure:
        return self._flagged("reported_done")

    def unanswered(self) -> Figure:
        return self._flagged("unanswered", "confirmation", "Left unanswered")

    def confirmations(self) -> list[Figure]:
        asked = self._flagged("confirmation", label="Asked for")
        waiting = self._figure("Still waiting", "status", "awaiting_confirmation", among=asked.requests)
        return [asked, self.unanswered(), waiting]

    def overruled(self) -> Figure:
        return self._flagged("overruled", "suggested")

    def model_calls(self) -> Figure:
        return self._flagged("model")

    def understanding(self) -> list[Figure]:
        forbidden = self._flagged("forbidden_suggestion", "suggested")
        others = map(self._flagged, ("dropped", "malformed"))
        return [self.model_calls(), self._flagged("suggested"), self.overruled(), forbidden, *others]

    def tokens(self) -> dict[str, int]:
        return {way: self._totals["tokens"][way] for way in ("input", "output")}

    def timed(self) -> Figure:
        """Count the requests with a recorded latency. The figure's label is their mean latency."""
        count = self._requests["latency"].total()
        mean = round(self._totals["latency"].total() / count) if count else 0
        label = duration(mean if mean < 1000 else round(mean, -1))
        return Figure(label, count, self.link(("real", "timed")), count)

    def latencies(self) -> list[Figure]:
        counts = self._requests["latency"]
        seen = [start for start in BANDS if counts[str(start)]]
        bands = [start for start in BANDS if seen and seen[0] <= start <= seen[-1]]
        return [
            self._figure(band_label(start), "latency", str(start), among=counts.total()) for start in bands
        ]

    def _figure(self, label: str, facet: str, value: str, among: int | None = None) -> Figure:
        href = self.link(("real",), **{facet: value})
        return Figure(label, self._requests[facet][value], href, self._count if among is None else among)

    def _flagged(self, flag: str, among: str = "", label: str = "") -> Figure:
        counts = self._requests["flag"]
        total = counts[among] if among else self._count
        return Figure(label or FLAGS[flag][0], counts[flag], self.link(("real", flag)), total)
