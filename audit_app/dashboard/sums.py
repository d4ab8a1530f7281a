"""Adding up tallies. How many are read depends on the period, and not on the number of requests."""

from bisect import bisect_right
from collections import Counter, defaultdict

from django.db.models import Q, Sum

from audit_app.models.index import Tally
from audit_app.search.tallies import FACETS, SPANS

from .periods import Period

ByFacet = defaultdict[str, Counter[str]]


def over_the_period(agent: str, period: Period) -> tuple[ByFacet, ByFacet]:
    """The requests, and the totals, by facet and value."""
    requests, totals = ByFacet(Counter), ByFacet(Counter)
    tallies = Tally.objects.filter(_covering(agent, period.seconds[0], period.seconds[-1], SPANS))
    for facet, value, count, total in tallies.values_list("facet", "value").annotate(
        Sum("requests"), Sum("total")
    ):
        requests[facet][value], totals[facet][value] = count, total
    return requests, totals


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


def _covering(agent: str, since: int, until: int, spans: tuple[int, ...]) -> Q:
    """Whole days where they fit, and shorter spans at the ends. Each part names the whole of its key."""
    if since >= until:
        return Q()
    span, shorter = spans[0], spans[1:]
    first, last = since + -since % span, until - until % span
    if first >= last:
        return _covering(agent, since, until, shorter)
    whole = Q(agent=agent, span=span, facet__in=FACETS, start__gte=first, start__lt=last)
    return whole | _covering(agent, since, first, shorter) | _covering(agent, last, until, shorter)
