from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from audit_app.models import Event, RequestSummary


def request_page(request: HttpRequest, request_id: UUID) -> HttpResponse:
    summary = get_object_or_404(RequestSummary, pk=request_id)
    user: Any = request.user
    if not user.has_perm("agent.view", summary.agent):
        raise Http404
    decision, *steps = Event.objects.filter(request_id=request_id).order_by("pk")
    return render(request, "audit/request.html", {"summary": summary, "decision": decision, "steps": steps})
