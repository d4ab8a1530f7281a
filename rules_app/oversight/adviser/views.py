"""The adviser's overview, its proposed rules and its settings."""

from collections import Counter
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import flashed
from rules_app.models import Agent, Job, Request
from rules_app.models.adviser import Advice, Adviser, Example, ProposedRule
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, agent_page, button
from rules_app.store.versions import rulebook_of

from .advice import refresh_advice
from .figures import Figures, duration
from .forms import SettingsForm
from .jobs import enqueue_once
from .model import Unanswered, endpoints_named
from .proposals import State, cells_of, refresh_if_outdated
from .regions import Cells
from .services import accept_proposal, configure, dismiss_proposal, reconsider_proposal

_CLOSED_SHOWN = 50


@agent_page()
def overview(request: PageRequest, agent: Agent) -> HttpResponse:
    adviser = Adviser.objects.filter(pk=agent.pk).first() or Adviser()
    refresh_if_outdated(agent)
    proposals = ProposedRule.objects.filter(agent=agent).select_related("draft")
    closed = proposals.filter(state__in=[State.ACCEPTED, State.DISMISSED]).order_by("-changed_at")
    best_first = sorted(proposals.filter(state=State.OPEN), key=lambda row: -row.evidence["support"])
    context = {
        "adviser": adviser,
        "judge": _describe_method(adviser),
        "figures": Figures(agent.pk),
        "proposals": _shown(agent, best_first),
        "closed": _shown(agent, closed[:_CLOSED_SHOWN]),
    }
    return render(request, "oversight/adviser/overview.html", context)


@agent_page("agent.administer")
def adviser_settings(request: PageRequest, agent: Agent) -> HttpResponse:
    adviser = Adviser.of(agent.pk)
    form = shared_form(request, request.POST or None, lambda data: SettingsForm(data, adviser))
    if form.is_valid():
        configure(agent=agent, actor=request.user.username, values=form.cleaned_data)
        messages.success(request, "Saved the adviser's settings.")
        return redirect("adviser", agent.slug)
    return render(request, "oversight/adviser/settings.html", {"form": form})


@require_POST
@agent_page("agent.edit")
def accept(request: PageRequest, agent: Agent, proposal_id: int) -> HttpResponse:
    proposal = get_object_or_404(ProposedRule, pk=proposal_id, agent=agent)
    with flashed(request):
        draft = accept_proposal(proposal=proposal, user=request.user)
        messages.success(
            request, f"This draft has the proposed rule, above {proposal.held_by}. It is not live."
        )
        return redirect(draft)
    enqueue_once("propose", agent.pk)
    return redirect("adviser", agent.slug)


@button("agent.edit", back="adviser")
def dismiss(request: PageRequest, agent: Agent, proposal_id: int) -> str:
    proposal = get_object_or_404(ProposedRule, pk=proposal_id, agent=agent)
    if "undo" in request.POST:
        reconsider_proposal(proposal=proposal, actor=request.user.username)
        return "It will be proposed again shortly, if the verdicts still support it."
    dismiss_proposal(proposal=proposal, actor=request.user.username)
    return "Dismissed. It will not be proposed again."


def _describe_method(adviser: Adviser) -> str:
    try:
        chosen = endpoints_named(adviser.provider, adviser.model) if adviser.uses_model else []
    except Unanswered as error:
        return f"The adviser uses a vote of precedents, because {error}."
    if not chosen:
        return "No model is set, so the adviser uses a vote of precedents, and draws no lessons."
    return f"The adviser asks the model {chosen[0].model}, with precedents and lessons."


def _shown(agent: Agent, proposals: Iterable[ProposedRule]) -> list[dict[str, Any]]:
    listed = list(proposals)
    if not listed or agent.live is None:
        return []
    catalog = rulebook_of(agent.live).catalog
    still_open = (proposal for proposal in listed if proposal.state == State.OPEN)
    wanted = [pk for proposal in still_open for pk in proposal.evidence["counter_examples"]]
    against = Example.objects.filter(agent=agent).in_bulk(wanted)
    return [
        {
            "proposal": proposal,
            "action": catalog.action_label(proposal.action),
            "cells": [engine.condition_words(catalog, name, cell) for name, cell in cells.items()],
            "claimed": [
                catalog.label_of(name)
                for name in cells
                if name != "intent" and catalog.fields[name].source == "user"
            ],
            "unlimited": _unlimited(catalog, proposal.action, cells),
            "against": [against[pk] for pk in proposal.evidence.get("counter_examples", ()) if pk in against],
            "waited": duration(proposal.evidence.get("waited_seconds", 0)),
        }
        for proposal in listed
        for cells in [cells_of(proposal, catalog) or {}]
    ]


def _unlimited(catalog: engine.Catalog, action: str, cells: Cells) -> list[str]:
    """The numbers and dates that the action sends, and that the proposed rule does not limit."""
    sent = catalog.actions[action].spec.params if action in catalog.actions else []
    return [catalog.label_of(name) for name in sent if name not in cells and catalog.fields[name].is_ordered]


@agent_page()
def advice(request: PageRequest, agent: Agent, request_id: UUID) -> HttpResponse:
    """A fragment that polls until the advice is ready. Its `data-` attributes hold the recommendation."""
    held = get_object_or_404(Request, pk=request_id, agent=agent)
    if request.may["approve"]:
        refresh_advice(held)
    # Look for the job first: it is deleted only after its advice is stored, so one of the two is found.
    coming = Job.objects.filter(kind="advise", subject=str(held.pk), due_at__isnull=False).exists()
    given = Advice.objects.filter(pk=held.pk).exclude(state=Advice.State.PENDING).first()
    precedents = list(given.precedents.select_related("example")) if given else []
    context = {
        "held": held,
        "catalog": rulebook_of(held.version).catalog,
        "advice": given,
        "pending": not given and coming and held.status == Request.Status.AWAITING_APPROVAL,
        "precedents": precedents,
        "tally": Counter(precedent.answer for precedent in precedents),
        "lessons": given and list(given.lessons.order_by("pk")),
    }
    return render(request, "oversight/adviser/advice.html", context)
