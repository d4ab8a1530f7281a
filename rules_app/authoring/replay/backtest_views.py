"""Starting a backtest and showing its results, on their own page or inside the review page."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from audit_app.incidents.overview import sums_of
from audit_app.models import RequestSummary
from rules_app.errors import flashed, refuse_if_invalid
from rules_app.models import Backtest, Version
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.versions import behaviour_of

from .backtests import start_backtest
from .origins import release_of

MAX_GROUPS = 100
MAX_CUSTOMERS = 20
PERIODS = [("30", "the last 30 days"), ("1", "the last day"), ("7", "the last 7 days"), ("", "all requests")]


class StartForm(forms.Form):
    days = forms.IntegerField(min_value=1, max_value=36_500, required=False)
    only = forms.IntegerField(label="Version", min_value=1, max_value=10**9, required=False)


@agent_page()
def backtest(request: PageRequest, version: Version, backtest_id: int | None = None) -> HttpResponse:
    """Shows one backtest or, with no id, the version's latest backtest on all traffic."""
    backtests = version.backtests
    found = (
        get_object_or_404(backtests, pk=backtest_id) if backtest_id else backtests.filter(only=None).last()
    )
    context = {"backtest": found, "periods": PERIODS, **(_results(found) if found else {})}
    if request.htmx:
        return render(request, "authoring/replay/backtest.html", context)
    if found and found.only:
        context["release"] = release_of(found.only)
        return render(request, "authoring/replay/affected.html", context)
    return render(request, "authoring/replay/backtest_page.html", context)


@require_POST
@agent_page("agent.investigate")
def start(request: PageRequest, version: Version) -> HttpResponse:
    form = StartForm(request.POST)
    with flashed(request):
        refuse_if_invalid(form)
        number = form.cleaned_data["only"]
        only = get_object_or_404(request.agent.versions, number=number) if number else None
        started = start_backtest(
            version=version, actor=request.user.username, days=form.cleaned_data["days"], only=only
        )
        if only:
            return redirect(version.url("one-backtest", started.pk))
    return redirect(version.url("review") + "#backtest")


@require_POST
@agent_page("agent.investigate")
def cancel(request: PageRequest, version: Version, backtest_id: int) -> HttpResponse:
    found = get_object_or_404(version.backtests, pk=backtest_id)
    found.cancel(request.user.username)
    back = version.url("one-backtest", found.pk) if found.only else version.url("review") + "#backtest"
    return redirect(back)


def _results(backtest: Backtest) -> dict[str, object]:
    groups = list(backtest.groups.order_by("-loosens", "-count", "pk"))
    changed = [group for group in groups if group.result == "different"]
    unknown = [group for group in groups if group.result == "unknown"]
    changes, unknowns = (sum(group.count for group in some) for some in (changed, unknown))
    affected = RequestSummary.objects.filter(selected__selection__in=[one.selection_id for one in changed])
    finished = backtest.status == Backtest.Status.DONE
    sums = (
        sums_of(backtest.version.agent.slug, affected, MAX_CUSTOMERS)
        if backtest.only and finished and changed
        else {}
    )
    return sums | {
        "changed": changed[:MAX_GROUPS],
        "unknown": unknown[:MAX_GROUPS],
        "more_groups": len(changed[MAX_GROUPS:]) + len(unknown[MAX_GROUPS:]),
        "counts": {"changed": changes, "unknown": unknowns, "same": backtest.done - changes - unknowns},
        "outdated": behaviour_of(backtest.version) != backtest.behaviour,
    }
