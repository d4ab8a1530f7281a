"""Replaying one request, and the fragments that the audit pages load. None reveals a masked value."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from audit_app.models.incidents import Incident
from audit_app.recording.masks import Mask
from rules_app import engine
from rules_app.authoring.grid.traced import TracedGrid, traced_grid
from rules_app.errors import shown_on
from rules_app.gate.case import Case
from rules_app.gate.screen import Proposal, under_field_names
from rules_app.gate.sensitive import mask_for
from rules_app.gate.versions.bridge import bridge
from rules_app.models import Agent, Request, Version
from rules_app.store.access import PageRequest, agent_page, require
from rules_app.store.labels import labels_of
from rules_app.store.versions import Data, rulebook_of

from .incidents import history_of
from .masked_values import Hidden, is_hidden
from .origins import rule_origin, turning_point
from .recorded import Recorded, decisions_of
from .replayer import Replay, replay
from .scenarios import choices, save_as_scenario

MAX_VERSIONS = 100


class ScenarioForm(forms.Form):
    name = forms.CharField(
        label="Name of the scenario", max_length=200, help_text="Do not name the customer."
    )
    choice = forms.ChoiceField(label="What should happen")
    requires = forms.MultipleChoiceField(
        label="But only after",
        choices=[("confirmation", "The customer confirms"), ("approval", "Staff approve")],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: Any, version: Version, decision: engine.Decision) -> None:
        choice = f"action:{decision.action}" if decision.action else decision.outcome
        super().__init__(data, initial={"choice": choice, "requires": decision.requires})
        field: Any = self.fields["choice"]
        field.choices = choices(rulebook_of(version).catalog)


@agent_page()
def replay_page(request: PageRequest, agent: Agent, request_id: UUID) -> HttpResponse:
    recorded = _recorded(agent, request_id)
    versions = list(_versions(agent))
    first = recorded.version or agent.live or next(iter(versions), None)
    asked = request.GET.get("version") or (str(first.number) if first else "")
    if not (asked.isascii() and asked.isdigit() and len(asked) < 10):
        raise Http404
    version = get_object_or_404(agent.versions, number=asked)
    home = version if version.is_open else agent.live or version
    replayed, form = replay(recorded, rulebook_of(version)), None
    if recorded.reached_the_table:
        # On a fixed draft, suggest the new decision. The recorded one is the mistake.
        otherwise = replayed.evaluation if replayed.contrast.result == "different" else None
        form = ScenarioForm(request.POST or None, home, (otherwise or recorded).decision)
    if request.method == "POST":
        require(request, "agent.edit")
    if form and form.is_valid():
        with shown_on(form):
            draft = save_as_scenario(recorded=recorded, version=home, user=request.user, **form.cleaned_data)
            messages.success(request, "Saved the scenario. While it fails, this draft cannot be published.")
            return redirect(draft)
    context = {
        "recorded": recorded,
        "data": {} if recorded.fault else recorded.event.data,
        "version": version,
        "versions": versions if version in versions else [version, *versions],
        "replayed": replayed,
        "contrast": replayed.contrast,
        "shown": _display(recorded, rulebook_of(version), replayed),
        "form": form,
        "home": home,
        "labels": labels_of(agent, version),
    }
    return render(request, "authoring/replay/page.html", context)


@agent_page()
def panel(request: PageRequest, agent: Agent, request_id: UUID) -> HttpResponse:
    recorded = _recorded(agent, request_id)
    canary = agent.canary.version if agent.canary else None
    versions = dict.fromkeys(filter(None, (recorded.version, agent.live, canary)))
    replays = [(version, replay(recorded, rulebook_of(version)).contrast) for version in versions]
    context = {"recorded": recorded, "replays": replays, "possible": replays or _versions(agent).exists()}
    labels = labels_of(agent, agent.live)
    return render(request, "authoring/replay/panel.html", context | {"labels": labels})


@agent_page()
def origin(request: PageRequest, agent: Agent, request_id: UUID) -> HttpResponse:
    recorded = _recorded(agent, request_id)
    context: dict[str, Any] = {"recorded": recorded}
    if recorded.reached_the_table:
        context |= {"origin": rule_origin(recorded), "turn": turning_point(recorded)}
    return render(request, "authoring/replay/origin.html", context)


@agent_page()
def incident_replay(request: PageRequest, agent: Agent, incident_id: int) -> HttpResponse:
    incident = get_object_or_404(Incident, pk=incident_id, agent=agent.slug)
    context = {"incident": incident, "history": history_of(incident), "size": incident.gathered.count()}
    return render(request, "authoring/replay/incident.html", context)


def _recorded(agent: Agent, request_id: UUID) -> Recorded:
    if recorded := next(decisions_of(agent, [request_id]), None):
        return recorded
    raise Http404


def _versions(agent: Agent) -> QuerySet[Version]:
    return agent.versions.exclude(status=Version.Status.DISCARDED).order_by("-number")[:MAX_VERSIONS]


@dataclass(frozen=True)
class Display:
    explanation: str
    params: Data
    grid: TracedGrid


def _display(recorded: Recorded, rulebook: engine.Rulebook, replayed: Replay) -> Display | None:
    evaluation = replayed.evaluation
    if evaluation is None or replayed.contrast.after is None:
        return None
    values, mask = evaluation.facts.field_values(), _mask(recorded, rulebook, evaluation)
    masked = mask.by_name(values) | dict.fromkeys(values.keys() & set(replayed.stood_in), "masked")
    reading = engine.Reading(
        masked, evaluation.facts.gaps, engine.accepting(rulebook, values, masked), evaluation.facts.rows
    )
    params = mask.by_name(evaluation.decision.params)
    params |= {name: masked[name] for name in params.keys() & set(replayed.stood_in)}
    grid = traced_grid(rulebook, reading, evaluation.decision.rule)
    return Display(engine.explain(rulebook, evaluation), params, grid)


def _mask(recorded: Recorded, rulebook: engine.Rulebook, evaluation: engine.Evaluation) -> Mask:
    """Masks all that the record did, even if this version drops `sensitive` or takes the value apart."""
    across, values = bridge(recorded.rulebook, rulebook), evaluation.facts.field_values()
    on_record = recorded.as_masked
    facts = on_record.data.get("facts", {})
    public = {name for name, old in across.twins.items() if old in facts and not is_hidden(facts[old])}
    if recorded.reached_the_table:
        situation = across.of_situation(on_record.situation)
    else:
        given = under_field_names(
            Proposal(*map(on_record.data["proposed"].get, ("tool", "arguments"))), across.now
        )
        situation = engine.Situation(given.intent, given.entities, on_record.data["context"])
    secret = Hidden(rulebook.catalog, situation).names - public
    request = Request.objects.filter(pk=str(recorded.event.request_id)).first() if recorded.original else None
    masks = [mask_for(rulebook.catalog, values), *([Case.of(request).mask] if request else [])]
    return Mask.joined(Mask(secret, [values.get(name) for name in secret]), recorded.history_mask, *masks)
