from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app.errors import flashed, refuse_if_invalid
from rules_app.models import Agent, ScanComparison
from rules_app.store.access import PageRequest, agent_page

from .figures import summary
from .rounds import MAX_TIMES, cancel_comparison, start_comparison


class ComparisonForm(forms.Form):
    times = forms.IntegerField(label="Times each", min_value=1, max_value=MAX_TIMES)


@require_POST
@agent_page("agent.read_live_state")
def start(request: PageRequest, agent: Agent, scan_id: UUID) -> HttpResponse:
    scan, form = get_object_or_404(agent.scans, pk=scan_id), ComparisonForm(request.POST)
    with flashed(request):
        refuse_if_invalid(form)
        return redirect(start_comparison(scan=scan, actor=request.user.username, **form.cleaned_data))
    return redirect(scan)


@agent_page("agent.read_live_state")
def comparison(request: PageRequest, agent: Agent, scan_id: UUID, comparison_id: int) -> HttpResponse:
    found = get_object_or_404(ScanComparison, pk=comparison_id, scan=scan_id, scan__agent=agent)
    if request.method == "POST":
        cancel_comparison(comparison=found, actor=request.user.username)
        return redirect(found)
    context = {"comparison": found, "summary": summary(found.rounds)}
    template = "assistants/comparisons/progress.html" if request.htmx else "assistants/comparisons/page.html"
    return render(request, template, context)
