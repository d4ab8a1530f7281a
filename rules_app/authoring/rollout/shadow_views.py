"""A shadow's page: its days, and one day's disagreements."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from rules_app.authoring.review.readiness import shadow_standing
from rules_app.errors import flashed, refuse_if_invalid
from rules_app.gate.versions.shadow import is_outdated
from rules_app.models import Agent, Trial, Version
from rules_app.store.access import PageRequest, agent_page, button, paginate
from rules_app.store.labels import labels_of

from . import shadows
from .disagreements import MAX_GROUPS, groups_of

PAGE_SIZE = 50


class DayForm(forms.Form):
    day = forms.DateField()
    group = forms.IntegerField(required=False)


class MarkForm(forms.Form):
    comparison_id = forms.IntegerField(min_value=1, max_value=2**62)
    alike_up_to = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    right = forms.TypedChoiceField(choices=[("yes", "yes"), ("no", "no")], coerce=lambda word: word == "yes")


@agent_page()
def shadow(request: PageRequest, agent: Agent, trial_id: int) -> HttpResponse:
    trial, form = _shadow(agent, trial_id), DayForm(request.GET)
    reviewers = dict(trial.reviewed_days.values_list("day", "reviewed_by"))
    days = [row | {"reviewed_by": reviewers.get(row["day"])} for row in shadows.days_of(trial)]
    day = form.cleaned_data["day"] if form.is_valid() else days[0]["day"] if days else None
    disagreements = trial.comparisons.filter(result__in=["different", "unknown"])
    that_day = disagreements.filter(day=day) if day else disagreements.none()
    opened = form.cleaned_data.get("group")
    groups = groups_of(trial, that_day, opened, lambda members: paginate(request, members, PAGE_SIZE))
    context = {
        "trial": trial,
        "outdated": is_outdated(trial),
        "standing": shadow_standing(trial.version),
        "days": days,
        "day": day,
        "today": timezone.localdate(),
        "markable": request.may["comment"] and day not in reviewers,
        "may_overrule": shadows.may_overrule(agent, trial, request.user),
        "groups": groups,
        "more_groups": len(groups) == MAX_GROUPS,
        "labels": labels_of(agent, trial.version),
    }
    return render(request, "authoring/rollout/shadow.html", context)


@button("agent.publish", back="review")
def start(request: PageRequest, version: Version) -> HttpResponse:
    trial = shadows.start_shadow(version=version, actor=request.user.username)
    return redirect("shadow", request.agent.slug, trial.pk)


@require_POST
@agent_page("agent.publish")
def stop(request: PageRequest, agent: Agent, trial_id: int) -> HttpResponse:
    with flashed(request):
        shadows.stop_shadow(trial=_shadow(agent, trial_id), actor=request.user.username)
    return _back(request, trial_id)


@require_POST
@agent_page("agent.comment")
def mark(request: PageRequest, agent: Agent, trial_id: int) -> HttpResponse:
    trial, form = _shadow(agent, trial_id), MarkForm(request.POST)
    with flashed(request):
        refuse_if_invalid(form)
        shadows.mark(trial=trial, user=request.user, **form.cleaned_data)
    return _back(request, trial_id)


@require_POST
@agent_page("agent.review")
def review_day(request: PageRequest, agent: Agent, trial_id: int) -> HttpResponse:
    trial, form = _shadow(agent, trial_id), DayForm(request.POST)
    with flashed(request):
        refuse_if_invalid(form)
        shadows.review_day(trial=trial, user=request.user, day=form.cleaned_data["day"])
        messages.success(request, "That day now counts as reviewed.")
    return _back(request, trial_id)


def _shadow(agent: Agent, trial_id: int) -> Trial:
    return get_object_or_404(agent.trials, pk=trial_id, kind=Trial.Kind.SHADOW)


def _back(request: PageRequest, trial_id: int) -> HttpResponse:
    return redirect(reverse("shadow", args=[request.agent.slug, trial_id], query=request.GET))
