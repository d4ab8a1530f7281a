"""An agent's Alerts page: what it is watched for, and the alerts so far."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import get_user_model
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from rules_app.errors import shown_on
from rules_app.models import Agent, Watch
from rules_app.store.access import PageRequest, agent_page, button, paginate, require

from . import jumps
from .sums import subject_of, summable
from .watches import describe, set_watch, stop_watch

PAGE_SIZE = 25


class WatchForm(forms.Form):
    kind = forms.ChoiceField(label="Watch for", choices=Watch.Kind.choices)
    summed = forms.TypedChoiceField(
        label="Add up", required=False, empty_value=None, coerce=lambda pair: tuple(pair.split(":"))
    )
    limit = forms.DecimalField(
        label="Limit for a day",
        min_value=0,
        max_digits=15,
        decimal_places=2,
        required=False,
        help_text="Each currency is added up by itself.",
    )
    emailed = forms.TypedMultipleChoiceField(
        label="Also email", required=False, widget=forms.CheckboxSelectMultiple({"class": "ticks"})
    )

    def __init__(self, agent: Agent, data: Any) -> None:
        super().__init__(data)
        fields: Any = self.fields
        amounts = [(":".join(pair), words) for pair, words in summable(agent).items()]
        fields["summed"].choices = amounts or [("", "The live version pays no amount")]
        has_a_role = Q(memberships__agent=agent) | Q(is_superuser=True)
        people = get_user_model().objects.filter(has_a_role, is_active=True).exclude(email="")
        by_name = {user.username: user for user in people.order_by("username")}
        fields["emailed"].choices, fields["emailed"].coerce = [(name, name) for name in by_name], by_name.get


@agent_page()
def alerts(request: PageRequest, agent: Agent) -> HttpResponse:
    form = WatchForm(agent, request.POST or None)
    if request.method == "POST":
        require(request, "agent.administer")
    if form.is_valid():
        with shown_on(form):
            set_watch(agent=agent, actor=request.user.username, **form.cleaned_data)
            messages.success(request, "Saved the watch. It is checked every minute.")
            return redirect("alerts", agent.slug)
    watches = [
        (watch, describe(watch), watch.kind == Watch.Kind.SUM and not subject_of(watch))
        for watch in agent.watches.prefetch_related("emailed").order_by("pk")
    ]
    raised = agent.alerts.annotate(requests=Count("selection__members")).order_by("-pk")
    context = {
        "form": form,
        "watches": watches,
        "page": paginate(request, raised, PAGE_SIZE),
        "can_email": bool(settings.EMAIL_HOST),
        "least": jumps.Rate(jumps.LEAST_HITS, jumps.LEAST_REQUESTS),
    }
    return render(request, "oversight/alerts/page.html", context)


@button("agent.administer", back="alerts")
def stop(request: PageRequest, agent: Agent, watch_id: int) -> str:
    stop_watch(agent=agent, actor=request.user.username, watch_id=watch_id)
    return "Stopped the watch. Its alerts are kept."
