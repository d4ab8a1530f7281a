"""The template context that an incident's page and its report share."""

from typing import Any

from django.db.models import Max, Min, QuerySet

from audit_app.display.labels import live_labels
from audit_app.models import RequestSummary
from audit_app.models.incidents import Incident
from audit_app.search.releases import releases_of
from audit_app.search.totals import busiest_customers, totals_by_customer, totals_context


def requests_of(incident: Incident) -> QuerySet[RequestSummary]:
    return incident.requests.order_by("at", "pk")


def overview_of(incident: Incident, most_customers: int) -> dict[str, Any]:
    rows = incident.requests.all()
    return sums_of(incident.agent, rows, most_customers) | {
        "incident": incident,
        "notes": incident.notes.all(),
        "fix_releases": [fix for fix in releases_of(incident.agent) if fix.number == incident.mended_in],
        "span": rows.aggregate(first=Min("at"), last=Max("at")),
    }


def sums_of(agent_slug: str, rows: QuerySet[RequestSummary], most_customers: int) -> dict[str, Any]:
    """Return the totals of these requests, overall and for the customers with the most requests."""
    listed = [customer for customer, _ in busiest_customers(rows)[: most_customers + 1]]
    return totals_context(rows) | {
        "labels": live_labels([agent_slug])[agent_slug],
        "customers": list(totals_by_customer(rows.filter(customer__in=listed[:most_customers]))),
        "more_customers": len(listed) > most_customers,
    }
