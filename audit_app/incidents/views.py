"""The incident pages and downloads. An agent's members can read them; changes need `agent.investigate`."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Count, F, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from audit_app.display.labels import names_of
from audit_app.display.plurals import counted
from audit_app.models import RequestSummary
from audit_app.models.incidents import Incident
from audit_app.sealing.export import bundle_of_requests
from audit_app.sealing.verification import verify_requests
from audit_app.search import exports
from audit_app.search.descriptions import EXPORTED, described
from audit_app.search.filters import requests_matching
from audit_app.search.pages import NumberedPage
from audit_app.search.views import REQUEST_COLUMNS
from audit_app.timeline.hints import hint_for
from audit_app.timeline.steps import timelines_of

from . import services
from .forms import FindingsForm, GatherForm, NoteForm, RemovalForm
from .overview import overview_of, requests_of
from .replays import replays
from .services import MAX_AT_ONCE, add_requests, open_incident

# The most requests, and the most timelines, in a report.
MAX_ROWS = 1000
MAX_TIMELINES = 50
CUSTOMERS_SHOWN = 20

# Holds the function that merges two people's edits of a form. `rules_app/apps.py` puts it here,
# because audit_app cannot import rules_app.
form_sharing: list[Callable[..., Any]] = []


def check_access(request: HttpRequest, agent_slug: str) -> None:
    user: Any = request.user
    if not user.has_perm("agent.view", agent_slug):
        raise Http404
    if request.method == "POST" and not user.has_perm("agent.investigate", agent_slug):
        raise PermissionDenied("Your roles on this agent let you read its incidents, but not change them.")


def incident_for(request: HttpRequest, incident_id: int) -> Incident:
    incident = get_object_or_404(Incident, pk=incident_id)
    check_access(request, incident.agent)
    return incident


def incidents(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    agents, agent = user.agents_with("agent.view"), request.GET.get("agent", "")
    rows = Incident.objects.filter(agent__in=[slug for slug in agents if agent in ("", slug)])
    rows = rows.annotate(size=Count("gathered")).order_by(F("closed_at").desc(nulls_first=True), "-pk")
    context = {"page": NumberedPage.of(rows, request.GET), "agents": names_of(agents), "agent": agent}
    return render(request, "audit/incidents/list.html", context)


def incident_page(request: HttpRequest, incident_id: int) -> HttpResponse:
    return _page(request, incident_for(request, incident_id))


@require_POST
def findings(request: HttpRequest, incident_id: int) -> HttpResponse:
    incident = incident_for(request, incident_id)
    form = _findings_form(request, incident, request.POST)
    if form.is_valid():
        try:
            services.state_findings(actor=request.user.get_username(), incident=incident, **form.cleaned_data)
            return redirect(incident)
        except ValidationError as refusal:
            form.add_error(None, refusal)
    if form.has_error(NON_FIELD_ERRORS, "stale"):
        # The page now shows the other person's text, so saving again replaces it knowingly.
        incident.refresh_from_db()
        form.data = request.POST.dict() | {"revision": incident.revision}
    return _page(request, incident, findings=form)


@require_POST
def note(request: HttpRequest, incident_id: int) -> HttpResponse:
    incident, form = incident_for(request, incident_id), NoteForm(request.POST)
    if not form.is_valid():
        return _page(request, incident, note=form)
    services.add_note(actor=request.user.get_username(), incident=incident, **form.cleaned_data)
    return redirect(incident)


@require_POST
def status(request: HttpRequest, incident_id: int) -> HttpResponse:
    incident = incident_for(request, incident_id)
    if (wanted := request.POST.get("status")) in ("open", "closed"):
        services.set_closed(actor=request.user.get_username(), incident=incident, closed=wanted == "closed")
    return redirect(incident)


@require_POST
def remove(request: HttpRequest, incident_id: int) -> HttpResponse:
    incident, form = incident_for(request, incident_id), RemovalForm(request.POST)
    try:
        if not form.is_valid():
            raise ValidationError("That is not a request's id.")
        actor, request_id = request.user.get_username(), form.cleaned_data["request"]
        services.remove_request(actor=actor, incident=incident, request_id=request_id)
    except ValidationError as refusal:
        messages.error(request, refusal.messages[0])
    return redirect(incident)


def _findings_form(request: HttpRequest, incident: Incident, data: Any) -> Any:
    (shared_form,) = form_sharing
    return shared_form(request, data, partial(FindingsForm, incident))


def _page(request: HttpRequest, incident: Incident, **bound: FindingsForm | NoteForm) -> HttpResponse:
    page = NumberedPage.of(requests_of(incident), request.GET)
    context = overview_of(incident, CUSTOMERS_SHOWN) | {
        "page": page,
        "lines": list(described(page.rows)),
        "findings": bound.get("findings") or _findings_form(request, incident, None),
        "note": bound.get("note") or NoteForm(),
    }
    return render(request, "audit/incidents/incident.html", context)


@require_POST
def gather(request: HttpRequest, slug: str) -> HttpResponse:
    """Add requests to an incident. A list first posts only its query, and is shown how many match."""
    check_access(request, slug)
    unsent = GatherForm(slug, initial={"query": request.POST.get("query")})
    form = GatherForm(slug, request.POST) if "add" in request.POST else unsent
    try:
        matching, problem = _matching(request).filter(agent=slug), ""
    except ValueError as error:
        matching, problem = RequestSummary.objects.none(), str(error)
    count = matching[: MAX_AT_ONCE + 1].count()
    if count and form.is_valid():
        try:
            return _add(request, slug, form.cleaned_data, matching)
        except ValidationError as refusal:
            form.add_error(None, refusal)
    context = {"form": form, "count": count, "most": MAX_AT_ONCE, "problem": problem}
    context["agent"] = names_of([slug])[slug]
    return render(request, "audit/incidents/gathering.html", context)


def _matching(request: HttpRequest) -> QuerySet[RequestSummary]:
    if request_id := request.POST.get("request"):
        return RequestSummary.objects.filter(pk=UUID(request_id))
    return requests_matching(QueryDict(request.POST.get("query", "")), request.user)


def _add(
    request: HttpRequest, slug: str, chosen: dict[str, Any], matching: QuerySet[RequestSummary]
) -> HttpResponse:
    actor = request.user.get_username()
    with transaction.atomic():
        incident = chosen["incident"] or open_incident(actor=actor, agent=slug, title=chosen["title"])
        added = add_requests(actor=actor, incident=incident, requests=matching)
    services.note_cause(actor=actor, incident=incident)
    nothing_new = "This incident already had all of those requests."
    messages.success(request, f"Added {counted(added, 'request')}." if added else nothing_new)
    return redirect(incident)


def report(request: HttpRequest, incident_id: int) -> HttpResponse:
    incident = incident_for(request, incident_id)
    rows = list(requests_of(incident)[:MAX_ROWS])
    timelines = [(timeline, hint_for(timeline)) for timeline in timelines_of(rows[:MAX_TIMELINES])]
    context = overview_of(incident, MAX_ROWS) | {
        "lines": list(described(rows)),
        "timelines": timelines,
        "printed": True,
    }
    context |= {"written": timezone.now(), "history": replays[0].history_of(incident)}
    context["verification"] = verify_requests([row.pk for row in rows])
    response = render(request, "audit/incidents/report.html", context)
    response["Content-Disposition"] = content_disposition_header(True, f"incident-{incident.pk}.html") or ""
    return response


def export(request: HttpRequest, incident_id: int, ending: str) -> HttpResponseBase:
    rows = requests_of(incident_for(request, incident_id)).iterator()
    lines = (
        [*(getattr(one.row, name) for name in REQUEST_COLUMNS), dict(one.row.named_amounts), *one.exported()]
        for one in described(rows)
    )
    return exports.export(f"incident-{incident_id}", ending, (*REQUEST_COLUMNS, "amounts", *EXPORTED), lines)


def proof(request: HttpRequest, incident_id: int) -> HttpResponseBase:
    """Download the bundle of the incident's requests, which may be too many for the `bundle` route's URL."""
    # In order of time, neighbours share their batches, which are then read once and not for each of them.
    ids = requests_of(incident_for(request, incident_id)).values_list("pk", flat=True)
    lines = bundle_of_requests(ids)
    return exports.download(f"incident-{incident_id}-proof.jsonl", "application/jsonl", lines)
