"""The filters of the audit list. They live in its URL."""

from typing import Any

import django_filters
from django import forms

from .models import RequestSummary

OUTCOMES = ("execute", "hold", "ask", "reply")
STATUSES = (
    "replied",
    "asked",
    "awaiting_confirmation",
    "awaiting_approval",
    "ready",
    "granted",
    "running",
    "succeeded",
    "failed",
    "unknown",
    "declined",
    "rejected",
    "expired",
    "stale",
    "dry_run",
)


def _one_of(names: tuple[str, ...]) -> Any:
    return django_filters.ChoiceFilter(
        choices=[(name, name.replace("_", " ")) for name in names], empty_label="Any"
    )


def _moment(label: str, comparison: str) -> Any:
    widget = forms.DateTimeInput({"type": "datetime-local"})
    return django_filters.DateTimeFilter("at", comparison, label=label, widget=widget)


class RequestFilter(django_filters.FilterSet):  # type: ignore[misc]
    agent = _one_of(())
    since = _moment("From", "gte")
    until = _moment("Until", "lt")
    rule = django_filters.CharFilter(lookup_expr="iexact", label="Rule")
    action = django_filters.CharFilter(lookup_expr="iexact", label="Action")
    outcome = _one_of(OUTCOMES)
    status = _one_of(STATUSES)

    def __init__(self, data: Any, agents: list[str]) -> None:
        super().__init__(data, RequestSummary.objects.filter(agent__in=agents).order_by("-at", "-pk"))
        self.filters["agent"].extra["choices"] = [(slug, slug) for slug in agents]
