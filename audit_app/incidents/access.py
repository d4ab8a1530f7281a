"""Members of an agent read its incidents, and those who may investigate change them."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from audit_app.models.incidents import Incident


def admit(request: HttpRequest, agent_slug: str) -> None:
    user: Any = request.user
    if not user.has_perm("agent.view", agent_slug):
        raise Http404
    if request.method == "POST" and not user.has_perm("agent.investigate", agent_slug):
        raise PermissionDenied("Your roles on this agent let you read its incidents, but not change them.")


def incident_for(request: HttpRequest, incident_id: int) -> Incident:
    incident = get_object_or_404(Incident, pk=incident_id)
    admit(request, incident.agent)
    return incident
