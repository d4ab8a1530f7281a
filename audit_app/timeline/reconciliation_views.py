"""The reconciliation page and its export."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from more_itertools import chunked

from audit_app.models import RequestSummary
from audit_app.search import exports
from audit_app.search.filters import RequestFilter
from audit_app.search.pages import NumberedPage

from .reconciliation import STANDINGS, UNDER_WAY, Requests, mismatched_requests, mismatches_in
from .steps import timelines_of

OVERDUE_MINUTES = 10
COLUMNS = ("request_id", "at", "agent", "version", "customer", "rule", "action", "status")


class ReconciliationForm(forms.Form):
    agent = forms.ChoiceField(required=False)
    since = RequestFilter.base_filters["since"].field
    until = RequestFilter.base_filters["until"].field
    minutes = forms.IntegerField(
        label="Overdue after (minutes)",
        min_value=0,
        max_value=10**6,
        required=False,
        widget=forms.NumberInput({"placeholder": OVERDUE_MINUTES}),
    )
    standing = forms.ChoiceField(choices=STANDINGS, required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, user: Any) -> None:
        super().__init__(data)
        self.agents = user.agents_with("agent.view")
        field: Any = self.fields["agent"]
        field.choices = [("", "Any"), *((slug, slug) for slug in self.agents)]

    @property
    def chosen(self) -> str:
        return str(self.cleaned_data.get("standing") or "open")

    @cached_property
    def overdue_before(self) -> datetime:
        minutes = self.cleaned_data.get("minutes")
        return timezone.now() - timedelta(minutes=OVERDUE_MINUTES if minutes is None else minutes)

    def rows(self) -> Requests:
        if not self.is_valid():
            return RequestSummary.objects.none()
        data = self.cleaned_data
        limits = {"agent": data["agent"], "at__gte": data["since"], "at__lt": data["until"]}
        rows = RequestSummary.objects.filter(agent__in=self.agents, **{k: v for k, v in limits.items() if v})
        return mismatched_requests(self.chosen, rows, self.overdue_before).order_by("-at", "-pk")


def page(request: HttpRequest) -> HttpResponse:
    form = ReconciliationForm(request.GET, request.user)
    shown = NumberedPage.of(form.rows(), request.GET)
    context = {
        "form": form,
        "page": shown,
        "lines": [(timeline, mismatches_in(timeline)) for timeline in timelines_of(shown.rows)],
        "standings": STANDINGS,
        "under_way": UNDER_WAY,
    }
    return render(request, "audit/reconciliation/page.html", context)


def export(request: HttpRequest, ending: str) -> HttpResponseBase:
    form = ReconciliationForm(request.GET, request.user)
    if not form.is_valid():
        return render(
            request, "audit/reconciliation/page.html", {"form": form, "standings": STANDINGS}, status=400
        )
    columns = (*COLUMNS, "standing", "mismatch", "detail")
    return exports.export("reconciliation", ending, columns, _lines(form.rows(), form.chosen))


def _lines(rows: Requests, standing: str) -> Iterator[list[Any]]:
    for batch in chunked(rows.iterator(), 100):
        for timeline in timelines_of(batch):
            for mismatch in mismatches_in(timeline):
                yield [*(getattr(timeline.summary, column) for column in COLUMNS), standing, *mismatch]
