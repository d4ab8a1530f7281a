"""Starting a backtest and showing its results, on their own page or inside the review page."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app.errors import flashed, refuse_if_invalid
from rules_app.models import Backtest, Version
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.labels import labels_of
from rules_app.store.versions import behaviour_of

from .backtests import start_backtest

MAX_GROUPS = 100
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
    if found and found.only:
        return redirect(found.only.url("affected"))
    context = {"backtest": found, "periods": PERIODS, **(results_of(found) if found else {})}
    return render(request, f"authoring/replay/backtest{'' if request.htmx else '_page'}.html", context)


@require_POST
@agent_page("agent.investigate")
def start(request: PageRequest, version: Version) -> HttpResponse:
    form = StartForm(request.POST)
    with flashed(request):
        refuse_if_invalid(form)
        number = form.cleaned_data["only"]
        only = get_object_or_404(request.agent.versions, number=number) if number else None
        start_backtest(
            version=version, actor=request.user.username, days=form.cleaned_data["days"], only=only
        )
        if only:
            return redirect(only.url("affected"))
    return redirect(version.url("review") + "#backtest")


@require_POST
@agent_page("agent.investigate")
def cancel(request: PageRequest, version: Version, backtest_id: int) -> HttpResponse:
    found = get_object_or_404(version.backtests, pk=backtest_id)
    found.cancel(request.user.username)
    back = found.only.url("affected") if found.only else version.url("review") + "#backtest"
    return redirect(back)


def results_of(backtest: Backtest) -> dict[str, Any]:
    groups = list(backtest.groups.order_by("-loosens", "-count", "pk"))
    changed = [group for group in groups if group.result == "different"]
    unknown = [group for group in groups if group.result == "unknown"]
    changes, unknowns = (sum(group.count for group in some) for some in (changed, unknown))
    return {
        "labels": labels_of(backtest.version.agent, backtest.version),
        "changed": changed[:MAX_GROUPS],
        "unknown": unknown[:MAX_GROUPS],
        "more_groups": len(changed[MAX_GROUPS:]) + len(unknown[MAX_GROUPS:]),
        "counts": {"changed": changes, "unknown": unknowns, "same": backtest.done - changes - unknowns},
        "outdated": behaviour_of(backtest.version) != backtest.behaviour,
    }
