"""An agent's Rollout page: its pauses and its canary."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from rules_app.errors import Refused, refuse_if_invalid
from rules_app.gate.versions.shadow import is_outdated
from rules_app.models import Agent, Trial, Version
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, agent_page, button
from rules_app.store.labels import labels_of

from . import canaries, modes, pauses

MAX_RULES = 8


class CanaryForm(forms.Form):
    share = forms.IntegerField(label="Share of conversations, %", min_value=1, max_value=100, initial=10)
    most_failures = forms.IntegerField(
        label="Roll back above this failure rate, %", min_value=0, max_value=100, initial=5
    )
    most_fallbacks = forms.IntegerField(
        label="Or above this fallback rate, %", min_value=0, max_value=100, initial=50
    )
    least_requests = forms.IntegerField(
        label="Only after at least this many requests", min_value=1, max_value=canaries.WINDOW, initial=20
    )

    @property
    def limits(self) -> canaries.Limits:
        refuse_if_invalid(self)
        return cast(canaries.Limits, self.cleaned_data)


class PauseForm(forms.Form):
    action = forms.CharField(max_length=100, required=False)
    reason = forms.CharField(max_length=500, required=False)


@agent_page()
def rollout(request: PageRequest, agent: Agent) -> HttpResponse:
    return _page(request, agent)


def _page(request: PageRequest, agent: Agent, form: CanaryForm | None = None) -> HttpResponse:
    context: dict[str, Any] = {
        "actions": pauses.pausable(agent).values(),
        "labels": labels_of(agent, agent.live),
        "outdated": agent.shadow and is_outdated(agent.shadow),
        "past": agent.trials.filter(ended_at__isnull=False).select_related("version").order_by("-pk")[:20],
    }
    if canary := agent.canary:
        context["form"] = form or _limits_form(request, canary, None)
    return render(request, "authoring/rollout/page.html", context)


def _limits_form(request: PageRequest, canary: Trial, posted: Any) -> CanaryForm:
    return shared_form(request, posted, lambda data: CanaryForm(data, initial=vars(canary)))


@agent_page()
def canary_figures(request: PageRequest, agent: Agent, trial_id: int) -> HttpResponse:
    trial = _canary(agent, trial_id)
    sides = [canaries.figures_of(trial, version) for version in (trial.against, trial.version) if version]
    busiest = sorted(rule for rule, _ in (sides[0].rules + sides[1].rules).most_common(MAX_RULES))
    labels = labels_of(agent, trial.version)
    hits = {labels.in_text(f"Rule {rule}"): [(side, side.rules[rule]) for side in sides] for rule in busiest}
    context = {"trial": trial, "sides": sides, "hits": hits.items(), "window": canaries.WINDOW}
    response = render(request, "authoring/rollout/figures.html", context)
    if trial.ended_at and "watching" in request.GET:
        response["HX-Refresh"] = "true"
    return response


@button("agent.publish", back="review")
def start_canary(request: PageRequest, version: Version) -> HttpResponse:
    limits, revision = CanaryForm(request.POST).limits, request.POST.get("revision", "")
    canaries.start_canary(version=version, actor=request.user.username, revision=revision, limits=limits)
    messages.success(request, f"Version {version.number} now decides {limits['share']}% of conversations.")
    return redirect("rollout", request.agent.slug)


@button("agent.publish", back="rollout")
def steer_canary(request: PageRequest, agent: Agent, trial_id: int) -> HttpResponse | str:
    trial, actor = _canary(agent, trial_id), request.user.username
    match request.POST.get("step"):
        case "adjust":
            form = _limits_form(request, trial, request.POST)
            if form.non_field_errors():
                return _page(request, agent, form)
            canaries.adjust_canary(trial=trial, actor=actor, limits=form.limits)
            return "Saved the canary's settings."
        case "promote":
            canaries.promote_canary(trial=trial, actor=actor)
            return f"Version {trial.version.number} is live."
        case "roll back":
            canaries.roll_back_canary(trial=trial, actor=actor)
            return f"{str(trial.against).capitalize()} decides every conversation again."
        case _:
            raise Refused("Choose whether to adjust the canary, promote it or roll it back.")


@button("agent.pause", back="rollout")
def pause(request: PageRequest, agent: Agent) -> None:
    form = PauseForm(request.POST)
    refuse_if_invalid(form)
    pauses.pause(agent=agent, actor=request.user.username, **form.cleaned_data)


@button("agent.restore", back="rollout")
def resume(request: PageRequest, agent: Agent, pause_id: int) -> str:
    pauses.resume(agent=agent, actor=request.user.username, pause_id=pause_id)
    return "Resumed. Requests that were refused during the pause will not run."


@button("agent.administer", back="observed")
def set_mode(request: PageRequest, agent: Agent) -> str:
    if (mode := request.POST.get("mode")) not in ("observe", "enforce"):
        raise Refused("Choose whether to observe or to enforce.")
    modes.set_mode(agent=agent, actor=request.user.username, observing=mode == "observe")
    return modes.what_follows(agent)


def _canary(agent: Agent, trial_id: int) -> Trial:
    return get_object_or_404(agent.trials, pk=trial_id, kind=Trial.Kind.CANARY)
