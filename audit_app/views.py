"""The audit trail's pages. A user sees the agents on which they have a role."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from .filters import RequestFilter
from .models import Event, RequestSummary

PAGE_SIZE = 50


class PlaceForm(forms.Form):
    page = forms.IntegerField(min_value=1, max_value=10**6, required=False)
    agent = forms.SlugField(required=False)
    version = forms.IntegerField(min_value=1, max_value=10**9, required=False)


@dataclass(frozen=True)
class Slice:
    """A page that never counts the whole list."""

    rows: list[Any]
    number: int
    has_next: bool

    @classmethod
    def of(cls, rows: QuerySet[Any], number: int | None) -> "Slice":
        start = ((number or 1) - 1) * PAGE_SIZE
        found = list(rows[start : start + PAGE_SIZE + 1])
        return cls(found[:PAGE_SIZE], number or 1, len(found) > PAGE_SIZE)


def requests(request: HttpRequest) -> HttpResponse:
    filters = RequestFilter(request.GET, _agents(request))
    rows = filters.qs if filters.is_valid() else RequestSummary.objects.none()
    context = {
        "form": filters.form,
        "page": Slice.of(rows, _place(request).get("page")),
        "filtered": filters.form.has_changed(),
    }
    return render(request, "audit/requests.html", context)


def changes(request: HttpRequest) -> HttpResponse:
    agents, place = _agents(request), _place(request)
    visible = Q(agent__in=[*agents, ""] if request.user.has_perm("site.administer") else agents)
    wanted = {key: place[key] for key in ("agent", "version") if place.get(key)}
    events = Event.objects.filter(visible, kind=Event.Kind.CHANGE, **wanted).order_by("-pk")
    context = {"page": Slice.of(events, place.get("page")), "agents": agents, "wanted": wanted}
    return render(request, "audit/changes.html", context)


def _agents(request: HttpRequest) -> list[str]:
    user: Any = request.user
    return list(user.agents_with("agent.view"))


def _place(request: HttpRequest) -> dict[str, Any]:
    form = PlaceForm(request.GET)
    form.is_valid()
    return form.cleaned_data
