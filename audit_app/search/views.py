"""The list of requests, its totals and exports. A user sees only the agents on which they have a role."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from audit_app.display.labels import live_labels, merged
from audit_app.models import RequestSummary

from . import terms
from .descriptions import EXPORTED, described
from .exports import export
from .filters import RequestFilter, query_for
from .flags import Flag
from .menus import bar_for_requests
from .pages import NumberedPage, page_of
from .saved import forget_search, save_search, searches_of
from .terms import Requests
from .time_limit import TooSlow, time_limit
from .totals import RESULT_GROUPS, busiest_customers, totals_by_customer, totals_context

# The filters that have an input under More. The others have menus, or are set by links.
TYPED = ("since", "until", "least", "most", "customer", "conversation", "approver", "latency", "observed")
MAY_BE_SENSITIVE = ("q", "customer", "conversation")
REQUEST_COLUMNS = (
    *("request_id", "at", "agent", "version", "conversation", "customer", "intent", "rule", "action"),
    *("level", "outcome", "reason", "status", "milliseconds", "input_tokens", "output_tokens", "erased"),
)
REQUEST_EXPORT = (*REQUEST_COLUMNS, "amount", "amounts", "flags", "observed")
BEHIND = "The search index is still catching up, so the export could miss requests. Try again shortly."

Context = dict[str, Any]


def search_page(template: str) -> Callable[[Callable[..., Context]], Callable[..., HttpResponse]]:
    """Decorate a view that shows the search form.

    The view receives the filters and the matching requests, and returns the rest of its template's context.
    The form is posted and then redirected, so that no sensitive value reaches a URL.
    """

    def decorate(view: Callable[..., Context]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def page(request: HttpRequest) -> HttpResponse:
            posted = request.method == "POST"
            filters = RequestFilter(request.POST if posted else request.GET, request.user)
            if posted and (query := _query_without_secrets(filters)) is not None:
                return redirect(f"{request.path}?{query}" if query else request.path)
            context = _form_context(request, filters)
            try:
                with time_limit():
                    context |= view(request, filters, filters.visible.none() if posted else filters.rows)
            except TooSlow as error:
                context |= {"problem": f"{error} An export has no time limit.", "stopped": True}
            return render(request, template, context)

        return page

    return decorate


def _query_without_secrets(filters: RequestFilter) -> str | None:
    """Return the query string for the filters, with sensitive values replaced by their tokens.

    Returns None if a filter is invalid, or if a value is not in the record and so might be sensitive.
    """
    if not filters.is_valid():
        return None
    given = filters.form.cleaned_data
    query = {name: value for name, value in given.items() if value != []}
    if given["q"]:
        query["q"] = terms.safe_for_a_url(filters.visible, given["q"])
    for column in ("customer", "conversation"):
        if given[column]:
            stored = terms.having(filters.visible, column, given[column]).values_list(column, flat=True)
            query[column] = stored.exclude(**{column: given[column]}).first() or stored.first()
    found = all(query[name] for name in MAY_BE_SENSITIVE if given[name])
    return query_for(query) if found else None


def _form_context(request: HttpRequest, filters: RequestFilter) -> Context:
    form, posted = filters.form, request.method == "POST"
    used = {name: values for name in form.fields if any(values := form.data.getlist(name))}
    # A posted value was not found, or not checked, so it may be sensitive and stays out of every link.
    chosen = {name: values for name, values in used.items() if not (posted and name in MAY_BE_SENSITIVE)}
    bar = bar_for_requests(request.path, filters, chosen)
    typed = [*TYPED, *(menu for menu in ("rule", "action") if bar.is_cut(menu))]
    return {
        "form": form,
        "bar": bar,
        "problem": filters.problem,
        **bar.inputs(typed),
        "filtered": bool(used or form.errors),
        "query": "" if posted else query_for(used),
        "hashed": terms.is_hashed(form.data.get("q", "")),
        "selection": filters.chosen,
        "behind": not filters.complete,
        "gather_agent": filters.only_agent,
        "saved": searches_of(request.user.get_username()),
    }


@require_POST
def save(request: HttpRequest) -> HttpResponse:
    """Save the filters of the list that the user is on, or with `forget`, remove a saved search."""
    filters = RequestFilter(QueryDict(request.POST.get("query", "")), request.user)
    owner, name, query = (
        request.user.get_username(),
        request.POST.get("name", ""),
        _query_without_secrets(filters),
    )
    try:
        if "forget" in request.POST:
            forget_search(owner=owner, name=request.POST["forget"])
        elif not query:
            raise ValidationError(
                filters.problem or "Nothing was saved. First choose filters that find something."
            )
        else:
            save_search(owner=owner, name=name, query=query)
            messages.success(request, "Saved the search. It is under Saved searches.")
    except ValidationError as refusal:
        messages.error(request, refusal.messages[0])
    return redirect(f"{reverse('audit')}?{query or ''}")


@search_page("audit/search/requests.html")
def requests(request: HttpRequest, filters: RequestFilter, rows: Requests) -> Context:
    page = page_of(rows, request.GET, among=filters.visible, by="at")
    agents = {row.agent for row in page.rows}
    all_of_one = len(agents) == 1 and not page.newer and not page.older
    return {
        "page": page,
        "lines": list(described(page.rows)),
        "gather_agent": agents.pop() if all_of_one else filters.only_agent,
        "several_agents": not filters.only_agent,
    }


def visible_request(request: HttpRequest, request_id: UUID) -> RequestSummary:
    """Return a request's index row. Raises `Http404` unless the user may view its agent."""
    summary = get_object_or_404(RequestSummary, pk=request_id)
    user: Any = request.user
    if not user.has_perm("agent.view", summary.agent):
        raise Http404
    return summary


@search_page("audit/search/totals.html")
def totals(request: HttpRequest, filters: RequestFilter, rows: Requests) -> Context:
    page = NumberedPage.of(busiest_customers(rows), request.GET)
    shown = [customer for customer, _ in page.rows]
    by_customer = {total.customer: total for total in totals_by_customer(rows.filter(customer__in=shown))}
    customers = [by_customer[customer] for customer in shown if customer in by_customer]
    slug = filters.only_agent
    labels = live_labels([slug])[slug] if slug else merged(filters.agents)
    return totals_context(rows) | {"customers": customers, "page": page, "labels": labels}


def export_requests(request: HttpRequest, ending: str) -> HttpResponseBase:
    filters = RequestFilter(request.GET, request.user)
    lines = ([*request_line(one.row), *one.exported()] for one in described(filters.rows.iterator()))
    return _refusal(request, filters) or export("requests", ending, (*REQUEST_EXPORT, *EXPORTED), lines)


def export_totals(request: HttpRequest, ending: str) -> HttpResponseBase:
    filters = RequestFilter(request.GET, request.user)
    sums = [group for group in RESULT_GROUPS if group != "dry_run"]
    columns = (
        "customer",
        "amount_name",
        *sums,
        *(f"{group}_requests" for group in RESULT_GROUPS),
        "amounts_left_out",
    )
    return _refusal(request, filters) or export(
        "customers", ending, columns, _total_lines(filters.rows, sums)
    )


def _refusal(request: HttpRequest, filters: RequestFilter) -> HttpResponse | None:
    """Return an error page if a filter is invalid or the index is behind. An export must be complete."""
    if filters.is_valid() and filters.complete:
        return None
    return error_page(request, *((503, BEHIND) if filters.is_valid() else (400, filters.problem)))


def error_page(request: HttpRequest, status: int, message: str) -> HttpResponse:
    return render(request, "console/error.html", {"status": status, "message": message}, status=status)


def request_line(row: RequestSummary) -> list[Any]:
    amounts = dict(row.named_amounts)
    largest = max((amount for amount in amounts.values() if amount is not None), default=None)
    flags = [str(flag.name).lower() for flag in Flag(row.flags)]
    return [*(getattr(row, column) for column in REQUEST_COLUMNS), largest, amounts, flags, row.observed]


def _total_lines(rows: Requests, groups: list[str]) -> Iterator[list[Any]]:
    """Yield a line per customer and amount name. Only a customer's first has counts, so columns add up."""
    for total in totals_by_customer(rows):
        counts: list[Any] = [*(share.requests for share in total.shares.values()), total.left_out.total()]
        for name in sorted({name for share in total.shares.values() for name in share.sums}) or [""]:
            sums = [total.shares[group].sums.get(name, 0) if name else None for group in groups]
            yield [total.customer, name, *sums, *counts]
            counts = [None] * len(counts)
