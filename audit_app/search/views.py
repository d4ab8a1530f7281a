"""The audit trail's lists. A user sees the agents on which they have a role."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from audit_app.models import Event

from .exports import export
from .filters import RequestFilter
from .pages import PAGE_SIZE, page_of
from .search_form import Context, search_page
from .terms import Requests

CHANGE_COLUMNS = ("event", "at", "kind", "agent", "version", "actor", "summary", "changes", "erased")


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


def page_number(request: HttpRequest) -> int:
    form = PlaceForm(request.GET)
    form.is_valid()
    return form.cleaned_data.get("page") or 1


@search_page("audit/requests.html")
def requests(request: HttpRequest, filters: RequestFilter, rows: Requests) -> Context:
    page = page_of(rows, request.GET, among=filters.visible, by="at")
    agents = {row.agent for row in page.rows}
    all_of_one = len(agents) == 1 and not page.newer and not page.older
    return {"page": page, "gather_agent": agents.pop() if all_of_one else filters.only_agent}


def changes(request: HttpRequest) -> HttpResponse:
    form, (agents, visible) = PlaceForm(request.GET), _changes_for(request.user)
    page = page_of(_wanted(visible, form), request.GET, among=visible, by="pk")
    return render(request, "audit/changes.html", {"page": page, "agents": agents, "form": form})


def export_changes(request: HttpRequest, ending: str) -> HttpResponseBase:
    form = PlaceForm(request.GET)
    if not form.is_valid():
        context = {"status": 400, "message": "The agent or the version cannot be read."}
        return render(request, "console/error.html", context, status=400)
    events = _wanted(_changes_for(request.user)[1], form).order_by("-pk")
    return export("changes", ending, CHANGE_COLUMNS, map(_change_line, events.iterator(100)))


def _changes_for(user: Any) -> tuple[list[str], QuerySet[Event]]:
    agents = list(user.agents_with("agent.view"))
    places = [*agents, ""] if user.has_perm("site.administer") else agents
    return agents, changes_in(places)


def changes_in(places: list[str]) -> QuerySet[Event]:
    kinds = [Event.Kind.CHANGE, Event.Kind.ERASURE]
    # Having no request is what lets an index find these few among all the events.
    events = Event.objects.filter(request_id=None, agent__in=places, kind__in=kinds)
    # Masking a value in earlier events is an erasure that nobody asked for, and no change to the agent.
    return events.exclude(kind=Event.Kind.ERASURE, content__startswith='{"actor":"","digests":')


def _wanted(events: QuerySet[Event], form: PlaceForm) -> QuerySet[Event]:
    if not form.is_valid():
        return events.none()
    given = form.cleaned_data
    return events.filter(**{name: given[name] for name in ("agent", "version") if given[name]})


def _change_line(event: Event) -> list[Any]:
    data = {"summary": "This does not match what was recorded."} if event.was_edited else event.data
    said = [data.get(key) for key in ("actor", "summary", "changes")]
    return [event.pk, event.at, event.kind, event.agent, event.version, *said, "erased" in data]
