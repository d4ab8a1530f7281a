"""The filters of the list of requests. They are kept in its URL."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import django_filters
from django import forms
from django.db.models import Q
from django.http import QueryDict
from django.utils import timezone

from audit_app.models.index import RequestSummary, Selected, Selection

from . import terms
from .choices import BAND_ENDS, FLAGS, OUTCOMES, REASONS, STATUSES, VERDICTS, band_label
from .indexer import catch_up
from .periods import QUICK, MomentField, limits_of
from .tallies import BANDS
from .terms import Requests

_NOT_FILTERS = ("page", "newer", "older", "csrfmiddlewaretoken")


def _one_of(choices: Mapping[str, str], **options: Any) -> Any:
    return django_filters.ChoiceFilter(choices=list(choices.items()), empty_label="Any", **options)


class _Moment(django_filters.Filter):  # type: ignore[misc]
    field_class = MomentField


def _text(label: str, method: str, *, strip: bool = False) -> Any:
    return django_filters.CharFilter(label=label, method=method, strip=strip, max_length=2000)


class _WholeNumber(django_filters.Filter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=2**63 - 1, **options)


class RequestFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = _text("Search", "searched", strip=True)
    agent = _one_of({})
    period = _one_of(QUICK, label="Time", method="during")
    since = _Moment("at", "gte", label="From")
    until = _Moment("at", "lt", label="Until", is_end=True)
    rule = _text("Rule", "named")
    outcome = _one_of(OUTCOMES)
    status = _one_of({name: name.replace("_", " ").capitalize() for name in STATUSES})
    version = _WholeNumber(label="Version")
    action = _text("Action", "named")
    reason = _one_of(REASONS, label="Reason", method="for_reason")
    observed = django_filters.ChoiceFilter(
        label="Only observed, and",
        choices=[(name, label) for name, (label, _) in VERDICTS.items()],
        empty_label="Any",
    )
    level = _text("Level", "named")
    intent = _text("Intent", "named")
    customer = _text("Customer", "exactly")
    conversation = _text("Conversation", "exactly")
    approver = _text("Approved or settled by", "approved", strip=True)
    least = django_filters.NumberFilter(label="Amount at least", method="sized", min_value=Decimal("-1e50"))
    most = django_filters.NumberFilter(label="Amount at most", method="sized", min_value=Decimal("-1e50"))
    latency = django_filters.ChoiceFilter(
        label="Latency",
        method="timed",
        choices=[(start, band_label(start)) for start in BANDS],
        empty_label="Any",
    )
    flag = django_filters.MultipleChoiceFilter(
        label="Marked as",
        method="flagged",
        choices=[(name, label) for name, (label, _) in FLAGS.items()],
    )
    trial = _WholeNumber(label="Trial")
    selection = _WholeNumber(label="Selection", method="selected")

    def __init__(self, data: Any, user: Any) -> None:
        self.agents: list[str] = list(user.agents_with("agent.view"))
        self.visible = RequestSummary.objects.filter(agent__in=self.agents)
        super().__init__(data, self.visible.order_by("-at", "-pk"))
        self.filters["agent"].extra["choices"] = [(slug, slug) for slug in self.agents]
        self.chosen: Selection | None = None
        if self.form.is_valid() and (number := self.form.cleaned_data["selection"]):
            self.chosen = Selection.objects.filter(pk=number, agent__in=self.agents).first()
            if self.chosen is None:
                self.form.add_error("selection", "There is no such selection, or it is no longer kept.")
        for fault in self._misspellings(data):
            self.form.add_error(None, fault)
        self.complete = catch_up(self.agents)

    def _misspellings(self, data: QueryDict) -> Iterator[str]:
        """Report unknown and repeated filters. Ignoring one would silently list too many requests."""
        for name, values in data.lists():
            if name in self.filters:
                if name != "flag" and len(set(values)) > 1:
                    yield f"The filter “{name}” is given more than once, and takes one value."
            elif name not in _NOT_FILTERS:
                similar = get_close_matches(name, self.filters, 1)
                near = f" Did you mean “{similar[0]}”?" if similar else ""
                yield f"There is no filter “{name[:50]}”.{near}"

    @cached_property
    def rows(self) -> Requests:
        """The matching requests, or none if a filter is invalid."""
        rows: Requests = self.qs if self.is_valid() else self.queryset.none()
        return rows

    @property
    def problem(self) -> str:
        of_fields = (f"{field.label}: {error}" for field in self.form for error in field.errors)
        return " ".join([*self.form.non_field_errors(), *of_fields])

    @property
    def only_agent(self) -> str | None:
        """The agent's slug, if the list is limited to one agent."""
        if not self.is_valid():
            return None
        named = self.form.cleaned_data["agent"] or (self.chosen and self.chosen.agent)
        return str(named) if named else self.agents[0] if len(self.agents) == 1 else None

    def searched(self, rows: Requests, name: str, typed: str) -> Requests:
        return terms.search(rows, typed)

    def during(self, rows: Requests, name: str, period: str) -> Requests:
        return rows.filter(**limits_of(period))

    def named(self, rows: Requests, name: str, typed: str) -> Requests:
        """Filter by name. Case is ignored, unless some request has exactly this spelling."""
        agent = self.form.cleaned_data["agent"]
        known = self.visible.filter(agent=agent) if agent else self.visible
        if known.filter(**{name: typed}).exists():
            return rows.filter(**{name: typed})
        return rows.filter(**{f"{name}__iexact": typed.strip()})

    def for_reason(self, rows: Requests, name: str, reason: str) -> Requests:
        """Filter by reason. `paused` includes holds that a pause stopped, which keep their first reason."""
        return rows.filter(Q(reason=reason) | (FLAGS["paused_hold"][1] if reason == "paused" else Q()))

    def exactly(self, rows: Requests, name: str, typed: str) -> Requests:
        return terms.having(rows, name, typed)

    def approved(self, rows: Requests, name: str, username: str) -> Requests:
        return terms.approved_by(rows, username)

    def sized(self, rows: Requests, name: str, amount: Decimal) -> Requests:
        return rows.filter(**{"largest__gte" if name == "least" else "largest__lte": float(amount)})

    def timed(self, rows: Requests, name: str, start: str) -> Requests:
        rows, end = rows.filter(milliseconds__gte=int(start)), BAND_ENDS[int(start)]
        return rows.filter(milliseconds__lt=end) if end else rows

    def flagged(self, rows: Requests, name: str, flags: list[str]) -> Requests:
        return rows.filter(*(FLAGS[flag][1] for flag in sorted(set(flags))))

    def selected(self, rows: Requests, name: str, number: int) -> Requests:
        assert self.chosen
        members = Selected.objects.filter(selection=number).values("request")
        return rows.filter(pk__in=members, agent=self.chosen.agent)


def requests_matching(query: Mapping[str, Any], user: Any) -> Requests:
    """Return the matching requests that the user may see, newest first.

    It writes to the index, so call it outside a transaction. An invalid filter raises `ValueError` with a
    message for the user.
    """
    filters = RequestFilter(query if isinstance(query, QueryDict) else QueryDict(query_for(query)), user)
    if not filters.is_valid():
        raise ValueError(filters.problem)
    return filters.rows


def query_for(filters: Mapping[str, Any]) -> str:
    """Build a query string, leaving out filters that have no value."""
    given = {name: value for name, value in filters.items() if value not in (None, "")}
    times = {name: _time_for_url(value) for name, value in given.items() if isinstance(value, datetime)}
    return urlencode(given | times, doseq=True)


def _time_for_url(moment: datetime) -> str:
    """Format a time in the site's zone. The offset is added only in an hour that the clocks repeat."""
    local = timezone.localtime(moment.astimezone(UTC))
    repeated = local.utcoffset() != local.replace(fold=1 - local.fold).utcoffset()
    shown = local if repeated else local.replace(tzinfo=None)
    return shown.isoformat(timespec="auto" if local.second or local.microsecond else "minutes")
