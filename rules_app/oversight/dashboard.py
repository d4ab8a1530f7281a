from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from audit_app.search.dashboard import DEFAULT_PERIOD, PERIODS, Dashboard, Period
from rules_app.models import Agent
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.labels import labels_of


@agent_page()
def dashboard(request: PageRequest, agent: Agent) -> HttpResponse:
    asked = request.GET.get("period") or DEFAULT_PERIOD
    chosen = asked if asked in PERIODS else DEFAULT_PERIOD
    board = Dashboard(agent.slug, Period.ending(timezone.now(), chosen), labels_of(agent, agent.live))
    context = {"board": board, "periods": PERIODS, "chosen": chosen, "no_such_period": asked != chosen}
    return render(request, "oversight/dashboard/page.html", context)
