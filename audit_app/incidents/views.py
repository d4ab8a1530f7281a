from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Count, F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from audit_app.models.incidents import Incident
from audit_app.search.views import Slice, page_number

from . import services
from .access import incident_for
from .forms import FindingsForm, NoteForm, RemovalForm
from .overview import overview_of, requests_of

CUSTOMERS_SHOWN = 20

# What merges two people's edits of one form. `rules_app/apps.py` supplies it.
form_sharing: list[Callable[..., Any]] = []


def incidents(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    agents, agent = user.agents_with("agent.view"), request.GET.get("agent", "")
    rows = Incident.objects.filter(agent__in=[slug for slug in agents if agent in ("", slug)])
    rows = rows.annotate(size=Count("gathered")).order_by(F("closed_at").desc(nulls_first=True), "-pk")
    context = {"page": Slice.of(rows, page_number(request)), "agents": agents, "agent": agent}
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
        # The page now shows the other person's text, so saving again is a choice to replace it.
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


def _page(
    request: HttpRequest,
    incident: Incident,
    findings: FindingsForm | None = None,
    note: NoteForm | None = None,
) -> HttpResponse:
    context = overview_of(incident, CUSTOMERS_SHOWN) | {
        "page": Slice.of(requests_of(incident), page_number(request)),
        "findings": findings or _findings_form(request, incident, None),
        "note": note or NoteForm(),
    }
    return render(request, "audit/incidents/incident.html", context)
