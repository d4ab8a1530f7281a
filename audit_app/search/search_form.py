"""The search form that the list and its totals share. It is posted, so that no URL gets a sensitive value."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from . import terms
from .filters import RequestFilter, query_for

COMMON = ("agent", "since", "until", "rule", "outcome", "status")
# Links set these. The form only shows them, so that they can be taken off.
LINKED = ("trial", "selection")

Context = dict[str, Any]


def search_page(template: str) -> Callable[[Callable[..., Context]], Callable[..., HttpResponse]]:
    """The view gets the filters and their requests, and gives what its template needs besides the form."""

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
    """None if a filter is wrong, or a value is not in the record: nothing then tells if it is sensitive."""
    if not filters.is_valid():
        return None
    given = filters.form.cleaned_data
    query = {name: value for name, value in given.items() if value != []}
    if given["q"]:
        query["q"] = terms.fit_for_a_url(filters.visible, given["q"])
    for column in ("customer", "conversation"):
        if given[column]:
            held = terms.having(filters.visible, column, given[column]).values_list(column, flat=True)
            query[column] = held.exclude(**{column: given[column]}).first() or held.first()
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
