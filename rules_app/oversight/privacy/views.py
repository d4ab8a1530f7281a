from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from rules_app.engine import Catalog
from rules_app.errors import flashed, shown_on
from rules_app.models import Agent, Erasure
from rules_app.store.access import PageRequest, agent_page

from . import erasures
from .plans import Report, Work
from .removal import history_span
from .report import cautions_of, counts_of
from .retention import days_kept, overdue, set_retention

SHOWN = 50


class ErasureForm(forms.Form):
    customer = forms.CharField(
        label="Customer's id",
        max_length=1000,
        help_text="Exactly as it was sent. If they were never identified, their conversation's id.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    named = forms.CharField(
        label="Other values of theirs",
        required=False,
        max_length=10_000,
        help_text="One on each line: a name, address or order number that someone else may have written.",
        widget=forms.Textarea({"rows": 3, "autocomplete": "off"}),
    )
    everywhere = forms.BooleanField(label="On every agent that I administer", required=False)


class RetentionForm(forms.Form):
    days = forms.IntegerField(
        label="Days to keep a request",
        required=False,
        min_value=1,
        max_value=36_500,
        help_text="Leave it empty to keep everything.",
    )


@never_cache
@agent_page("agent.administer")
def privacy(request: PageRequest, agent: Agent) -> HttpResponse:
    form = ErasureForm(request.POST or None)
    if form.is_valid():
        given = form.cleaned_data
        with shown_on(form):
            group = erasures.look_for(
                actor=request.user.username,
                agents=_administered(request) if given["everywhere"] else [agent],
                customer=given["customer"],
                named=given["named"].splitlines(),
            )
            return redirect("erasure", agent.slug, group)
    return _page(request, erasure_form=form)


@require_POST
@agent_page("agent.administer")
def retention(request: PageRequest, agent: Agent) -> HttpResponse:
    form = RetentionForm(request.POST)
    if not form.is_valid():
        return _page(request, retention_form=form)
    days = form.cleaned_data["days"]
    if days and request.POST.get("confirmed") != str(days) and (count := overdue(agent, days).count()):
        return _page(request, retention_form=form, overdue=count, days=days)
    set_retention(actor=request.user.username, agent=agent, days=days)
    messages.success(request, "Saved how long requests are kept.")
    return redirect("privacy", agent.slug)


@never_cache
@agent_page("agent.administer")
def erasure(request: PageRequest, agent: Agent, group: UUID) -> HttpResponse:
    mine = Erasure.objects.filter(group=group, agent__in=_administered(request))
    parts = list(mine.select_related("agent").order_by("agent__name"))
    if not parts:
        raise Http404
    if request.method == "POST":
        with flashed(request):
            if "erase" in request.POST:
                if not erasures.confirm(actor=request.user.username, erasures=mine):
                    messages.warning(
                        request,
                        "Nothing was erased yet: more was recorded about this customer after you searched. "
                        "Check the new search below, then press “Erase for good” again.",
                    )
            elif erasures.cancel(mine):
                messages.success(request, "Nothing was erased.")
                return redirect("privacy", agent.slug)
        return redirect("erasure", agent.slug, group)
    shown = [row for row in parts if len(parts) == 1 or not _holds_nothing(row)]
    context = {
        "parts": [(row, Report(**row.report), counts_of(row), cautions_of(row)) for row in shown],
        "left_out": len(parts) - len(shown),
        "plan": next((Work(row).plan for row in parts if row.encrypted), None),
        "failing": erasures.failing_jobs().filter(subject__in=[str(row.pk) for row in parts]).first(),
        "running": any(part.status == Erasure.Status.RUNNING for part in parts),
        "waiting": any(part.is_open and part.confirmed for part in parts),
        "unconfirmed": any(part.is_open and not part.confirmed for part in parts),
        "ready": all(part.awaits_confirmation for part in parts) and any(map(counts_of, parts)),
    }
    template = "oversight/privacy/parts.html" if request.htmx else "oversight/privacy/erasure.html"
    return render(request, template, context)


def _holds_nothing(part: Erasure) -> bool:
    """Whether the search of this agent is over, and found nothing to erase or to warn of."""
    report = Report(**part.report)
    is_settled = part.awaits_confirmation or part.status == Erasure.Status.CANCELLED
    return is_settled and report.is_empty and not report.versions


def _administered(request: PageRequest) -> list[Agent]:
    return [agent for agent in Agent.objects.all() if request.user.has_perm("agent.administer", agent)]


def _page(request: PageRequest, **context: Any) -> HttpResponse:
    agent = request.agent
    listed = Erasure.objects.filter(agent=agent).exclude(status=Erasure.Status.CANCELLED)
    defaults = {
        "erasure_form": ErasureForm(),
        "retention_form": RetentionForm(initial={"days": days_kept(agent)}),
        "history_days": history_span(agent).days,
        "all_days": Catalog.ALL_DAYS,
        "erasures": listed.defer("encrypted").order_by("-pk")[:SHOWN],
    }
    return render(request, "oversight/privacy/page.html", defaults | context)
