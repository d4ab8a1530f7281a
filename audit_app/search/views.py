"""The audit trail's lists and exports. A user sees only the agents on which they have a role."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from audit_app.models import Event, RequestSummary

from . import terms
from .exports import export
from .filters import RequestFilter, query_for
from .flags import Flag
from .pages import PAGE_NUMBER, NumberedPage, page_of
from .terms import Requests
from .totals import RESULT_GROUPS, busiest_customers, totals_by_customer, totals_context

COMMON = ("agent", "since", "until", "rule", "outcome", "status")
# Only links set these filters. The form shows them when in use, so that they can be removed.
LINKED = ("trial", "selection")
CHANGE_COLUMNS = ("event", "at", "kind", "agent", "version", "actor", "summary", "changes", "erased")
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
            rows = filters.rows.none() if posted else filters.rows
            return render(request, template, _form_context(filters, posted) | view(request, filters, rows))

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
    found = all(query[name] for name in ("q", "customer", "conversation") if given[name])
    return query_for(query) if found else None


def _form_context(filters: RequestFilter, posted: bool) -> Context:
    form = filters.form
    used = [name for name in form.fields if form.data.get(name)]
    folded = [name for name in form.fields if name not in ("q", "flag", *COMMON, *LINKED)]
    folded += [name for name in LINKED if name in used]
    return {
        "form": form,
        "common": [form[name] for name in COMMON],
        "folded": [form[name] for name in folded],
        "folded_in_use": [form[name] for name in used if name in (*folded, "flag")],
        "filtered": bool(used or form.errors),
        "query": "" if posted else query_for({name: form.data.getlist(name) for name in used}),
        "hashed": terms.is_hashed(form.data.get("q", "")),
        "selection": filters.chosen,
        "behind": not filters.complete,
        "gather_agent": filters.only_agent,
    }


class ListQueryForm(forms.Form):
    page = PAGE_NUMBER
    agent = forms.SlugField(required=False)
    version = forms.IntegerField(min_value=1, max_value=10**9, required=False)


@search_page("audit/search/requests.html")
def requests(request: HttpRequest, filters: RequestFilter, rows: Requests) -> Context:
    page = page_of(rows, request.GET, among=filters.visible, by="at")
    agents = {row.agent for row in page.rows}
    all_of_one = len(agents) == 1 and not page.newer and not page.older
    return {"page": page, "gather_agent": agents.pop() if all_of_one else filters.only_agent}


def changes(request: HttpRequest) -> HttpResponse:
    form, (agents, visible) = ListQueryForm(request.GET), _changes_for(request.user)
    page = page_of(_wanted(visible, form), request.GET, among=visible, by="pk")
    return render(request, "audit/search/changes.html", {"page": page, "agents": agents, "form": form})


def export_changes(request: HttpRequest, ending: str) -> HttpResponseBase:
    form = ListQueryForm(request.GET)
    if not form.is_valid():
        return _error_page(request, 400, "The agent or the version in this address is not valid.")
    events = _wanted(_changes_for(request.user)[1], form).order_by("-pk")
    return export("changes", ending, CHANGE_COLUMNS, map(_change_line, events.iterator(100)))


def _changes_for(user: Any) -> tuple[list[str], QuerySet[Event]]:
    agents = list(user.agents_with("agent.view"))
    slugs = [*agents, ""] if user.has_perm("site.administer") else agents
    return agents, changes_in(slugs)


def changes_in(slugs: list[str]) -> QuerySet[Event]:
    """Return the change and erasure events of these agents. The slug "" stands for the site."""
    kinds = [Event.Kind.CHANGE, Event.Kind.ERASURE]
    # `request_id=None` lets the database use an index to find these few events.
    events = Event.objects.filter(request_id=None, agent__in=slugs, kind__in=kinds)
    # Leave out the automatic redactions that mask a value in earlier events. They do not change the agent.
    return events.exclude(kind=Event.Kind.ERASURE, content__startswith='{"actor":"","digests":')


def _wanted(events: QuerySet[Event], form: ListQueryForm) -> QuerySet[Event]:
    if not form.is_valid():
        return events.none()
    given = form.cleaned_data
    return events.filter(**{name: given[name] for name in ("agent", "version") if given[name]})


def _change_line(event: Event) -> list[Any]:
    data = {"summary": "This does not match what was recorded."} if event.was_edited else event.data
    details = [data.get(key) for key in ("actor", "summary", "changes")]
    return [event.pk, event.at, event.kind, event.agent, event.version, *details, "erased" in data]


def visible_request(request: HttpRequest, request_id: UUID) -> RequestSummary:
    """Return a request's index row. Raises `Http404` unless the user may view its agent."""
    summary = get_object_or_404(RequestSummary, pk=request_id)
    user: Any = request.user
    if not user.has_perm("agent.view", summary.agent):
        raise Http404
    return summary


def who_else(request: HttpRequest, request_id: UUID) -> HttpResponse:
    """Redirect to the totals of all the requests that were decided in the same way as this one."""
    row = visible_request(request, request_id)
    same = {name: getattr(row, name) for name in ("agent", "version", "rule", "action", "outcome")}
    same["flag"] = [f"no_{name}" for name in ("rule", "action") if not same[name]]
    same |= {"version": row.version or None, "observed": row.observed}
    # Without a rule, the reason distinguishes a fallback from a refused call or a hand-off.
    same["reason"] = "" if row.rule else row.reason
    return redirect(f"{reverse('audit-totals')}?{query_for(same)}")


@search_page("audit/search/totals.html")
def totals(request: HttpRequest, filters: RequestFilter, rows: Requests) -> Context:
    page = NumberedPage.of(busiest_customers(rows), request.GET)
    shown = [customer for customer, _ in page.rows]
    by_customer = {total.customer: total for total in totals_by_customer(rows.filter(customer__in=shown))}
    customers = [by_customer[customer] for customer in shown if customer in by_customer]
    return totals_context(rows) | {"customers": customers, "page": page}


def export_requests(request: HttpRequest, ending: str) -> HttpResponseBase:
    filters = RequestFilter(request.GET, request.user)
    lines = map(request_line, filters.rows.iterator())
    return _refusal(request, filters) or export("requests", ending, REQUEST_EXPORT, lines)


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
    return _error_page(request, *((503, BEHIND) if filters.is_valid() else (400, filters.problem)))


def _error_page(request: HttpRequest, status: int, message: str) -> HttpResponse:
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
