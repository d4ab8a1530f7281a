"""Adding requests to an incident: one from its own page, or all that a list's filters match."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from audit_app.english import counted
from audit_app.models import RequestSummary
from audit_app.search.filters import requests_matching

from .access import admit
from .forms import GatherForm
from .services import MAX_AT_ONCE, add_requests, open_incident


@require_POST
def gather(request: HttpRequest, slug: str) -> HttpResponse:
    """A list posts only its query, and is told how many that matches before anything is added."""
    admit(request, slug)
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
    context = {"form": form, "slug": slug, "count": count, "most": MAX_AT_ONCE, "problem": problem}
    return render(request, "audit/incidents/gathering.html", context)


def _matching(request: HttpRequest) -> QuerySet[RequestSummary]:
    if one := request.POST.get("request"):
        return RequestSummary.objects.filter(pk=UUID(one))
    return requests_matching(QueryDict(request.POST.get("query", "")), request.user)


@transaction.atomic
def _add(
    request: HttpRequest, slug: str, chosen: dict[str, Any], matching: QuerySet[RequestSummary]
) -> HttpResponse:
    actor = request.user.get_username()
    incident = chosen["incident"] or open_incident(actor=actor, agent=slug, title=chosen["title"])
    added = add_requests(actor=actor, incident=incident, requests=matching)
    messages.success(
        request,
        f"Added {counted(added, 'request')}." if added else "Nothing was new to this incident.",
    )
    return redirect(incident)
