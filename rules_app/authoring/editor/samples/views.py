"""Giving a lookup its sample: fetched, pasted, or taken from recent requests."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from audit_app.models import Event
from rules_app import engine
from rules_app.authoring.editor.edits import editing
from rules_app.errors import Refused, flashed, refuse_if_invalid
from rules_app.gate.simulation.decisions import situation_now, world_for
from rules_app.gate.simulation.inputs import SituationForm, texts_of
from rules_app.models import Agent, Request, Version
from rules_app.store.access import PageRequest, agent_page, require
from rules_app.store.versions import Data, excerpt

from .masking import sample_with
from .outline import outline

_RECENT_REQUESTS = 200


@require_POST
@agent_page("agent.edit")
def sample(request: PageRequest, version: Version, entry_id: int) -> HttpResponse:
    name = get_object_or_404(version.entries, pk=entry_id, section="lookups").name
    way, rulebook = request.POST.get("way"), excerpt(version)
    with flashed(request):
        if way == "remove":
            answers = []
        elif way == "fetch":
            require(request, "agent.read_live_state")
            answers = _fetched(request.agent, rulebook, name, texts_of(request.POST))
        elif way == "recent":
            answers = _recent(request.agent, rulebook.catalog, name)
        else:
            answers = [_pasted(request.POST.get("answer", ""))]
        save_sample(version=version, user=request.user, entry_id=entry_id, answers=answers)
        messages.success(
            request,
            "Added to the sample. Click a value to make a field of it." if answers else "Removed the sample.",
        )
    return redirect(f"{version.url('entry', 'lookups', entry_id)}?{request.GET.urlencode()}")


def save_sample(*, version: Version, user: Any, entry_id: int, answers: list[Any]) -> None:
    """Mask the answers and add them to the lookup's sample. With no answers, remove the sample."""
    with editing(version, user) as editor:
        entry, catalog = editor.get(entry_id, "lookups"), excerpt(version).catalog
        merged = entry.data.get("sample") if answers else None
        try:
            for answer in answers:
                merged = sample_with(merged, answer, entry.name, catalog)
        except engine.InvalidValue as error:
            raise Refused(f"Nothing was saved: {error}.") from None
        editor.put(entry, entry.name, engine.dump_json(entry.data | {"sample": merged}))
        editor.summary = f"{'Changed' if answers else 'Removed'} the sample of {entry.label}"


def sample_panel(name: str, catalog: engine.Catalog) -> Data:
    """What a lookup's page shows of its sample, with the inputs that a fetch needs."""
    can_fetch = bool(catalog.lookups[name].spec.connection)
    inputs = SituationForm({}, catalog, [name], live=True)
    return {"outline": outline(catalog, name), "can_fetch": can_fetch, "fetch_inputs": inputs}


def _pasted(text: str) -> Any:
    try:
        answer = (
            engine.parse_json(text)
            if text.lstrip().startswith(('{"', "[", "{\r", "{\n"))
            else engine.parse_yaml(f"{text}\n")
        )
    except engine.InvalidValue as error:
        raise Refused(f"The answer cannot be read: {error}.") from None
    if not answer or not isinstance(answer, dict | list):
        raise Refused('Paste a whole answer, such as {"status": "paid", "total": 40}.')
    return answer


def _fetched(agent: Agent, rulebook: engine.Rulebook, name: str, texts: dict[str, str]) -> list[Any]:
    catalog = rulebook.catalog
    refuse_if_invalid(form := SituationForm(texts, catalog, [name], live=True))
    try:
        facts = rulebook.facts(
            situation_now(rulebook, form.cleaned_data), world_for(agent, catalog, live=True)
        )
    except engine.InvalidInput as error:
        raise Refused(f"Nothing was fetched: {error}.") from None
    facts.resolve([name])
    if gap := facts.gaps.get(name):
        raise Refused(f"Nothing was fetched: {gap.why}.")
    if not (answers := _answers_in(facts.values[name], catalog, name)):
        raise Refused("Nothing was found for those values. Try ones that your system has.")
    return answers


def _recent(agent: Agent, catalog: engine.Catalog, name: str) -> list[Any]:
    latest = Request.objects.filter(agent=agent).order_by("-created_at").values_list("pk", flat=True)
    events = Event.objects.filter(request_id__in=list(latest[:_RECENT_REQUESTS]), kind=Event.Kind.DECISION)
    states = (event.data.get("state", {}) for event in events if not event.was_edited and not event.erased_by)
    values = (state.get(name) for state in states if isinstance(state, dict))
    if not (answers := [one for value in values for one in _answers_in(value, catalog, name)]):
        raise Refused(f"None of this agent's last {_RECENT_REQUESTS} requests read a lookup of this name.")
    return answers


def _answers_in(value: Any, catalog: engine.Catalog, name: str) -> list[Any]:
    """The answer to each call that gave a lookup's value, without those that found nothing."""
    answers = [value]
    if catalog.lookups[name].each and isinstance(value, dict | list):
        answers = list(value.values()) if isinstance(value, dict) else value
    return [answer for answer in answers if answer is not None]
