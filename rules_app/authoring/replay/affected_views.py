"""Who else was affected: one answer for each request, and one lasting page for each release."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from audit_app.incidents.overview import sums_of
from audit_app.models import RequestSummary
from audit_app.search.descriptions import described
from audit_app.search.filters import query_for
from audit_app.search.views import visible_request
from rules_app.models import Agent, Version
from rules_app.store.access import PageRequest, agent_page

from .backtest_views import results_of
from .backtests import find_affected
from .origins import Release, turning_point
from .recorded import decisions_of

CUSTOMERS_SHOWN = REQUESTS_SHOWN = 20
NO_CHANGE = (
    "No change of the rules is known to have caused that decision. "
    "These are all the requests that were decided in the same way."
)


def who_else(request: HttpRequest, request_id: UUID) -> HttpResponse:
    """Redirects to those affected by the change behind this request, or else to those decided like it."""
    row = visible_request(request, request_id)
    agent = Agent.objects.filter(slug=row.agent).first()
    recorded = next(decisions_of(agent, [request_id]), None) if agent else None
    if recorded and (turn := turning_point(recorded)):
        return redirect(turn.version.url("affected"))
    same = {name: getattr(row, name) for name in ("agent", "version", "rule", "action", "outcome")}
    same["flag"] = [f"no_{name}" for name in ("rule", "action") if not same[name]]
    same |= {"version": row.version or None, "observed": row.observed}
    # Without a rule, the reason distinguishes a fallback from a refused call or a hand-off.
    same["reason"] = "" if row.rule else row.reason
    messages.info(request, NO_CHANGE)
    return redirect(f"{reverse('audit-totals')}?{query_for(same)}")


@agent_page()
def affected(request: PageRequest, version: Version) -> HttpResponse:
    if version.status != Version.Status.PUBLISHED or version.base is None:
        messages.info(request, "This version was not released as a change to another, so it affected nobody.")
        return redirect(version.url("review"))
    # A poll does not take in newer requests, or on a busy agent the search would never be seen to end.
    backtest = find_affected(release=version, actor=request.user.username, catch_up=not request.htmx)
    context = results_of(backtest) | {"backtest": backtest, "release": Release(version)}
    if not backtest.is_open and context["changed"]:
        slug = request.agent.slug
        rows = RequestSummary.objects.filter(selected__selection=backtest.selection_id)
        context |= sums_of(slug, rows, CUSTOMERS_SHOWN) | {
            "lines": list(described(rows.order_by("-at")[:REQUESTS_SHOWN])),
            "query": query_for({"agent": slug, "selection": backtest.selection_id}),
        }
    return render(request, "authoring/replay/affected.html", context)
