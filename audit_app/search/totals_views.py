"""Who a list of requests reached and for how much, and its exports."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from audit_app.models import RequestSummary

from .exports import export
from .filters import RequestFilter, query_for
from .flags import Flag
from .search_form import Context, search_page
from .terms import Requests
from .totals import FATES, totals_by_customer, totals_of
from .views import Slice, page_number

REQUEST_COLUMNS = (
    *(
        "request_id",
        "at",
        "agent",
        "version",
        "conversation",
        "customer",
        "intent",
        "rule",
        "action",
        "level",
    ),
    *("outcome", "reason", "status", "milliseconds", "input_tokens", "output_tokens", "erased"),
)
REQUEST_EXPORT = (*REQUEST_COLUMNS, "amount", "amounts", "flags")
BEHIND = "The index is still catching up, so the export could lack some requests. Try again in a while."


def who_else(request: HttpRequest, request_id: UUID) -> HttpResponse:
    row = get_object_or_404(RequestSummary, pk=request_id)
    user: Any = request.user
    if not user.has_perm("agent.view", row.agent):
        raise Http404
    way = {name: getattr(row, name) for name in ("agent", "version", "rule", "action", "outcome")}
    way["flag"] = [f"no_{name}" for name in ("rule", "action") if not way[name]]
    # With no rule to go by, the reason tells a fallback from a refused call or a handed-off conversation.
    way["reason"] = "" if row.rule else row.reason
    return redirect(f"{reverse('audit-totals')}?{query_for(way)}")


@search_page("audit/totals.html")
def totals(request: HttpRequest, filters: RequestFilter, rows: Requests) -> Context:
    named = rows.exclude(customer="")
    busiest = rows.values_list("customer").annotate(count=Count("pk")).order_by("-count", "customer")
    page = Slice.of(busiest, page_number(request))
    shown = [customer for customer, _ in page.rows]
    theirs = {one.customer: one for one in totals_by_customer(rows.filter(customer__in=shown))}
    everyone = totals_of(rows)
    return {
        "totals": everyone,
        "left_out": sorted(everyone.left_out.items()),
        "customer_count": named.order_by().values("customer").distinct().count(),
        "customers": [theirs[customer] for customer in shown if customer in theirs],
        "page": page,
        "fates": FATES,
    }


def export_requests(request: HttpRequest, ending: str) -> HttpResponseBase:
    filters = RequestFilter(request.GET, request.user)
    lines = map(request_line, filters.rows.iterator())
    return _refusal(request, filters) or export("requests", ending, REQUEST_EXPORT, lines)


def export_totals(request: HttpRequest, ending: str) -> HttpResponseBase:
    filters = RequestFilter(request.GET, request.user)
    sums = [fate for fate in FATES if fate != "dry_run"]
    columns = ("customer", "amount_name", *sums, *(f"{fate}_requests" for fate in FATES), "amounts_left_out")
    return _refusal(request, filters) or export(
        "customers", ending, columns, _total_lines(filters.rows, sums)
    )


def _refusal(request: HttpRequest, filters: RequestFilter) -> HttpResponse | None:
    """A file cannot say that it is incomplete, so none is made."""
    if filters.is_valid() and filters.complete:
        return None
    status, message = (503, BEHIND) if filters.is_valid() else (400, filters.problem)
    return render(request, "console/error.html", {"status": status, "message": message}, status=status)


def request_line(row: RequestSummary) -> list[Any]:
    amounts = dict(row.named_amounts)
    largest = max((amount for amount in amounts.values() if amount is not None), default=None)
    flags = [str(flag.name).lower() for flag in Flag(row.flags)]
    return [*(getattr(row, column) for column in REQUEST_COLUMNS), largest, amounts, flags]


def _total_lines(rows: Requests, fates: list[str]) -> Iterator[list[Any]]:
    """A line for each customer and amount name. The counts are on their first, so that columns add up."""
    for one in totals_by_customer(rows):
        counts: list[Any] = [*(share.requests for share in one.shares.values()), one.left_out.total()]
        for name in sorted({name for share in one.shares.values() for name in share.sums}) or [""]:
            sums = [one.shares[fate].sums.get(name, 0) if name else None for fate in fates]
            yield [one.customer, name, *sums, *counts]
            counts = [None] * len(counts)
