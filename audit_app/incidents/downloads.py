"""What leaves the console of an incident: its report, its requests and their proof."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from audit_app.sealing.export import bundle_of_requests
from audit_app.sealing.verification import verify_requests
from audit_app.search import exports
from audit_app.search.totals_views import REQUEST_COLUMNS
from audit_app.timeline.hints import point
from audit_app.timeline.steps import timelines_of

from .access import incident_for
from .overview import overview_of, requests_of

MAX_ROWS = 1000
MAX_TIMELINES = 50


def report(request: HttpRequest, incident_id: int) -> HttpResponse:
    incident = incident_for(request, incident_id)
    rows = list(requests_of(incident)[:MAX_ROWS])
    timelines = [(timeline, point(timeline)) for timeline in timelines_of(rows[:MAX_TIMELINES])]
    context = overview_of(incident, MAX_ROWS) | {"rows": rows, "timelines": timelines, "printed": True}
    context["standing"] = verify_requests([row.pk for row in rows])
    response = render(request, "audit/incidents/report.html", context)
    response["Content-Disposition"] = content_disposition_header(True, f"incident-{incident.pk}.html") or ""
    return response


def export(request: HttpRequest, incident_id: int, ending: str) -> HttpResponseBase:
    rows = requests_of(incident_for(request, incident_id)).iterator()
    lines = ([*(getattr(row, name) for name in REQUEST_COLUMNS), dict(row.named_amounts)] for row in rows)
    return exports.export(f"incident-{incident_id}", ending, (*REQUEST_COLUMNS, "amounts"), lines)


def proof(request: HttpRequest, incident_id: int) -> HttpResponseBase:
    """An incident may hold more requests than fit in the address of the `bundle` route."""
    ids = incident_for(request, incident_id).gathered.values_list("request_id", flat=True)
    headers = {"Content-Disposition": content_disposition_header(True, f"incident-{incident_id}-proof.jsonl")}
    return StreamingHttpResponse(bundle_of_requests(ids), content_type="application/jsonl", headers=headers)
