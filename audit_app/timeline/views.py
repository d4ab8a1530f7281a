from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from audit_app.incidents.forms import GatherForm
from audit_app.models import RequestSummary

from .conversations import transcript_around
from .hints import point
from .steps import timelines_of


def request_page(request: HttpRequest, request_id: UUID) -> HttpResponse:
    summary = _visible(request, request_id)
    (timeline,) = timelines_of([summary])
    context = {
        "summary": summary,
        "timeline": timeline,
        "pointer": point(timeline),
        "incidents": summary.incidents.order_by("-pk"),
        "form": GatherForm(summary.agent, initial={"request": summary.pk}),
    }
    return render(request, "audit/request.html", context)


def conversation_page(request: HttpRequest, request_id: UUID) -> HttpResponse:
    summary = _visible(request, request_id)
    context = {"summary": summary, "transcript": transcript_around(summary)}
    return render(request, "audit/conversation.html", context)


def _visible(request: HttpRequest, request_id: UUID) -> RequestSummary:
    summary = get_object_or_404(RequestSummary, pk=request_id)
    user: Any = request.user
    if not user.has_perm("agent.view", summary.agent):
        raise Http404
    return summary
