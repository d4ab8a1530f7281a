"""The grid with a recorded decision traced on it. The audit pages load it as a fragment."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from audit_app.models import Event
from rules_app import engine
from rules_app.models import Agent, Version
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.versions import Data, rulebook_of

from .traced import traced_grid


def recorded_decision(agent: Agent, event_id: int) -> tuple[Version, Data]:
    """The version that made a decision, and what the decision's event holds."""
    data = get_object_or_404(Event, pk=event_id, agent=agent.slug, request_id__isnull=False).data
    return get_object_or_404(agent.versions, number=data.get("version"), digest=data.get("digest")), data


@agent_page()
def recorded_grid(request: PageRequest, agent: Agent, event_id: int) -> HttpResponse:
    version, data = recorded_decision(agent, event_id)
    reading = engine.Reading(
        data.get("facts", {}),
        data.get("without_value", ()),
        data.get("accepted", {}),
        data.get("table_rows", {}),
    )
    context = {"grid": traced_grid(rulebook_of(version), reading, data.get("rule"))}
    return render(request, "authoring/grid/lit.html", context)
