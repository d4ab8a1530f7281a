"""An agent's observed calls, grouped by tool and by what enforcing would have done."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Count, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.urls import reverse

from audit_app.models import Event, RequestSummary
from audit_app.search.choices import VERDICTS
from audit_app.search.filters import query_for
from rules_app.models import Agent

MAX_GROUPS = 200
EXAMPLES = 2

_GROUPED_BY = ("intent", "rule", "observed", "reason")


def observed_calls(agent: Agent) -> QuerySet[RequestSummary]:
    return RequestSummary.objects.filter(~Q(observed=""), agent=agent.slug)


@dataclass
class Group:
    """Calls of one tool that enforcing would have treated alike. `examples` are their decisions."""

    tool: str
    rule: str
    verdict: str
    reason: str
    calls: int
    succeeded: int
    href: str
    examples: list[Event] = field(default_factory=list)

    @property
    def latest(self) -> dict[str, Any]:
        return self.examples[0].data if self.examples else {}

    @property
    def why(self) -> str:
        """Why it would be refused before any rule was tried, less the choices that the model is given."""
        return "" if "facts" in self.latest else str(self.latest.get("why", "")).partition("; choose from")[0]


class Traffic:
    """The calls since a time, or those that one version judged, in a few queries however many there are.

    `left_out` counts the period's calls from other versions, or from before any.
    """

    def __init__(self, agent: Agent, since: datetime, version: int | None = None) -> None:
        self._scope = {"agent": agent.slug, "since": since, "version": version}
        rows = observed_calls(agent).filter(at__gte=since)
        self.left_out = 0
        if version is not None:
            self.left_out, rows = rows.exclude(version=version).count(), rows.filter(version=version)
        self.counts = Counter(dict(rows.values_list("observed").annotate(Count("pk"))))
        counted = rows.values_list(*_GROUPED_BY).annotate(
            calls=Count("pk"), succeeded=Count("pk", filter=Q(status="succeeded"))
        )
        found = list(counted.order_by("-calls", *_GROUPED_BY)[: MAX_GROUPS + 1])
        self.is_cut = len(found) > MAX_GROUPS
        self._groups = {values[:4]: self._group(*values) for values in found[:MAX_GROUPS]}
        self._add_examples(rows)

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def not_as_made(self) -> int:
        return self.total - self.counts["allowed"]

    def verdicts(self) -> list[tuple[str, int, str]]:
        """Each verdict that was given, with its count and a link to its calls."""
        return [(name, self.counts[name], self.link(observed=name)) for name in VERDICTS if self.counts[name]]

    def stopped(self) -> list[Group]:
        groups = (one for one in self._groups.values() if one.verdict not in ("allowed", "uncovered"))
        return sorted(groups, key=lambda one: list(VERDICTS).index(one.verdict))

    def uncovered(self) -> list[Group]:
        return [one for one in self._groups.values() if one.verdict == "uncovered"]

    def allowed(self) -> list[Group]:
        return [one for one in self._groups.values() if one.verdict == "allowed"]

    def link(self, **filters: Any) -> str:
        return f"{reverse('audit')}?{query_for(self._scope | (filters or {'flag': 'observed'}))}"

    def _group(self, tool: str, rule: str, verdict: str, reason: str, calls: int, succeeded: int) -> Group:
        flags = ["no_rule"] * (not rule) + ["unnamed"] * (not tool)
        href = self.link(intent=tool, rule=rule, observed=verdict, reason=reason, flag=flags)
        return Group(tool, rule, verdict, reason, calls, succeeded, href)

    def _add_examples(self, rows: QuerySet[RequestSummary]) -> None:
        tools = {group.tool for group in self._groups.values()}
        place = Window(RowNumber(), partition_by=list(map(F, _GROUPED_BY)), order_by="-at")
        latest = rows.filter(intent__in=tools, erased=False).annotate(place=place).filter(place__lte=EXAMPLES)
        wanted: dict[UUID | None, Group] = {
            values[0]: self._groups[values[1:]]
            for values in latest.values_list("pk", *_GROUPED_BY)
            if values[1:] in self._groups
        }
        for event in Event.objects.filter(request_id__in=wanted, kind=Event.Kind.DECISION).order_by("-pk"):
            if not event.was_edited and not event.erased_by:
                wanted[event.request_id].examples.append(event)
