from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import Refused, flashed, shown_on
from rules_app.gate import holds
from rules_app.gate.run_state import WAITING
from rules_app.gate.simulation.inputs import SituationForm, texts_of
from rules_app.gate.states import Conflict, Status
from rules_app.integrations.providers.services import endpoints
from rules_app.models import Agent, Request, Run, Version
from rules_app.store.access import PageRequest, agent_page, paginate, require
from rules_app.store.labels import labels_in
from rules_app.store.versions import rulebook_of

from .lifecycle import start_run, stop_run
from .limits import LIMITS
from .reports import goals_of, report_on

MAX_GOAL = 20_000


class RunForm(forms.Form):
    goal = forms.CharField(max_length=MAX_GOAL, widget=forms.Textarea({"rows": 3, "autofocus": True}))

    def __init__(self, data: Any) -> None:
        super().__init__(data, label_suffix="")
        for name, limit in LIMITS.items():
            self.fields[name] = forms.IntegerField(
                label=limit.label,
                initial=limit.default,
                min_value=1,
                max_value=limit.most,
                help_text=limit.about,
            )

    @property
    def limits(self) -> list[forms.BoundField]:
        return [self[name] for name in LIMITS]


@agent_page()
def runs(request: PageRequest, agent: Agent) -> HttpResponse:
    waits = Exists(Request.objects.filter(run=OuterRef("pk"), status__in=WAITING))
    listed = agent.runs.select_related("draft").annotate(waits=waits).order_by("-started_at")
    page = paginate(request, listed, 25)
    readable = [run for run in page if not run.draft_id or request.may["read_live_state"]]
    goals = dict(zip(readable, goals_of(readable), strict=True))
    context = {"page": page, "rows": [(run, goals.get(run)) for run in page]}
    return render(request, "assistants/runs/list.html", context)


@agent_page("agent.run")
def new_run(request: PageRequest, agent: Agent) -> HttpResponse:
    if agent.live is None:
        return redirect("runs", agent.slug)
    return _start_page(request, agent.live, simulated=False)


@agent_page("agent.read_live_state")
def simulate_run(request: PageRequest, version: Version) -> HttpResponse:
    return _start_page(request, version, simulated=True)


def _start_page(request: PageRequest, version: Version, *, simulated: bool) -> HttpResponse:
    catalog, posted = rulebook_of(version).catalog, request.method == "POST"
    known = list(catalog.context_fields)
    form = RunForm(request.POST if posted else None)
    given = SituationForm(texts_of(request.POST), catalog, known, live=True)
    if form.is_valid() and given.is_valid():
        with shown_on(form):
            try:
                run = start_run(
                    agent=request.agent,
                    actor=request.user.username,
                    goal=engine.scrub(form.cleaned_data["goal"]),
                    context=given.cleaned_data.get("context", {}),
                    limits=form.cleaned_data,
                    in_console=True,
                    draft=version if simulated else None,
                )
                return redirect(run)
            except (Conflict, engine.InvalidInput) as error:
                raise Refused(str(error)) from None
    context = {"form": form, "given": given.inputs_from("context"), "has_model": bool(endpoints())}
    template = "assistants/runs/simulate.html" if simulated else "assistants/runs/new.html"
    return render(request, template, context)


@agent_page()
def run_page(request: PageRequest, agent: Agent, run_id: UUID) -> HttpResponse:
    """A run's page. A poll sends the state that it last saw, and gets a 204 if that has not changed."""
    run = get_object_or_404(agent.runs.select_related("draft"), pk=run_id)
    if run.draft_id:
        require(request, "agent.read_live_state")
    report = report_on(run)
    statuses = [action["status"] for step in report.shown["steps"][-1:] for action in step["actions"]]
    state = "-".join([report.status, str(run.steps_taken), *statuses])
    if request.htmx and request.GET.get("has") == state:
        return HttpResponse(status=204)
    screenshots = list(run.screenshots.defer("encrypted"))
    for step in report.shown["steps"]:
        step["screenshots"] = [shot for shot in screenshots if shot.step == step["number"]]
    context = {"run": run, "report": report, "state": state, "is_mine": _is_mine(request, run)} | report.shown
    context |= {"catalog": report.rulebook.catalog, "labels": labels_in(report.rulebook)}
    template = "assistants/runs/progress.html" if request.htmx else "assistants/runs/page.html"
    return render(request, template, context)


@require_POST
@agent_page("agent.pause")
def stop(request: PageRequest, agent: Agent, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(agent.runs, pk=run_id)
    stop_run(run=run, actor=request.user.username)
    return redirect(run)


@require_POST
@agent_page("agent.run")
def answer_hold(request: PageRequest, agent: Agent, run_id: UUID, request_id: UUID) -> HttpResponse:
    run = get_object_or_404(agent.runs, pk=run_id)
    with flashed(request):
        if not _is_mine(request, run):
            raise Refused("Only the person who started a run can confirm its actions.")
        held = get_object_or_404(run.requests, pk=request_id)
        if held.status != Status.AWAITING_CONFIRMATION:
            raise Refused("That action is no longer waiting for confirmation.")
        reply = holds.Reply("yes" if request.POST.get("answer") == "yes" else "no")
        holds.confirm(request_id=held.pk, caller=request.user.username, reply=reply)
    return redirect(run)


def _is_mine(request: PageRequest, run: Run) -> bool:
    return run.in_console and run.started_by == request.user.username
