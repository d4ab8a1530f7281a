"""The simulator page, the matrix page, and trying an expression."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core import signing
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.authoring.grid.columns import WHEN
from rules_app.errors import Refused, refuse_if_invalid
from rules_app.gate.simulation.decisions import situation_now, world_for
from rules_app.gate.simulation.inputs import SituationForm, sample_texts, texts_from, texts_of
from rules_app.models import Version
from rules_app.store.access import PageRequest, agent_page, require
from rules_app.store.versions import Data, rulebook_of

from .decisions import NameInUse, as_scenario, relevant_names, save_scenario, simulate, stamp_of
from .matrix import matrices, menus_of

_SALT = "interlock.scenario"


@agent_page()
def simulator(request: PageRequest, version: Version) -> HttpResponse:
    rulebook = rulebook_of(version)
    opened, scenario = _opened(request, rulebook)
    texts = texts_of(request.POST) or texts_from(opened, rulebook.catalog)
    intents, live = rulebook.intent_names, wants_live(request)
    intent = texts.get("intent") or next(iter(intents), "")
    given = [key for part in ("facts", "entities", "context") for key in opened.get(part) or ()]
    names = [*relevant_names(rulebook, intent), *(key for key in given if key in rulebook.catalog.reads)]
    reads, catalog = rulebook.reads_for(intent or None), rulebook.catalog
    unread = {*catalog.fields, *catalog.lookups} - {*reads.names, *reads.lookups, *given}
    form = SituationForm(texts, catalog, names, live=live, unread=unread)
    context: Data = {
        "form": form,
        "intent": intent,
        "intents": [(name, catalog.intent_label(name)) for name in intents],
        "open_intents": not rulebook.catalog.intents,
        "live": live,
        "scenarios": [
            (number, one.label)
            for number, one in enumerate(rulebook.scenarios, 1)
            if one.steps[-1].situation.intent == intent
        ],
        "scenario_name": scenario.get("name") or request.POST.get("scenario_name", ""),
        "scenario_stamp": stamp_of(scenario) if scenario else request.POST.get("scenario_stamp", ""),
    }
    if opened and request.method == "GET" and (number := request.GET.get("scenario")):
        context["failures"] = "; ".join(rulebook.run_scenarios()[int(number) - 1].failures)
    if (opened or "run" in request.POST) and form.is_valid():
        try:
            run = simulate(request.agent, rulebook, {"intent": intent or None} | form.cleaned_data, live=live)
            inputs = {name: texts.get(name, "") for name in form.fields}
            inputs |= {"intent": intent, "mode": "live" if live else "hand"}
            signed = {"scenario": as_scenario(run), "inputs": inputs, "opened": context["scenario_stamp"]}
            saveable = signing.dumps(engine.dump_json(signed), salt=_SALT, compress=True)
            context |= {"run": run, "saveable": saveable}
        except engine.InvalidInput as error:
            form.add_error(None, str(error))
    template = "authoring/simulator/body.html" if request.htmx else "authoring/simulator/page.html"
    return render(request, template, context)


@require_POST
@agent_page("agent.edit")
def save(request: PageRequest, version: Version) -> HttpResponse:
    """Save the signed simulation that the page posts back, so that live state is not read again."""
    try:
        run = engine.parse_json(signing.loads(request.POST.get("run", ""), salt=_SALT))
    except signing.BadSignature:
        run = {}

    def scenario() -> Data:
        if "scenario" not in run:
            raise Refused("This simulation cannot be saved. Simulate again.")
        if any(_lines(request.POST.get(key, was)) != _lines(was) for key, was in run["inputs"].items()):
            raise Refused("An input has changed since you simulated, so it was not saved. Simulate again.")
        return dict(run["scenario"])

    return save_and_report(request, version, scenario, run.get("opened", ""))


def save_and_report(
    request: PageRequest, version: Version, scenario: Callable[[], Data], opened: str = ""
) -> HttpResponse:
    """Save a scenario, and render the result. `opened` is the stamp of the scenario that the user opened."""
    name = request.POST.get("name", "").strip()[:200]
    try:
        if not name:
            raise Refused("Give the scenario a name.")
        save_scenario(
            version=version,
            user=request.user,
            rulebook=rulebook_of(version),
            name=name,
            scenario=scenario(),
            replaces=(opened, request.POST.get("replaces", "")),
        )
    except NameInUse as in_use:
        return render(request, "authoring/simulator/saved.html", {"in_use": in_use})
    except Refused as refusal:
        return render(request, "authoring/simulator/saved.html", {"problems": refusal.lines})
    response = render(request, "authoring/simulator/saved.html", {"name": name})
    response["HX-Trigger"] = "edited"
    return response


@require_POST
@agent_page()
def try_expression(request: PageRequest, version: Version) -> HttpResponse:
    """Evaluate an expression on the state that was typed or, at first, on that of a scenario."""
    rulebook, live = rulebook_of(version), wants_live(request)
    source, catalog = request.POST.get("source", ""), rulebook.catalog
    context: Data = {"live": live, "source": source}
    try:
        expression = catalog.scope.expression(engine.check_text(source))
    except engine.InvalidValue as error:
        return render(request, "authoring/simulator/tried.html", context | {"error": str(error)})
    texts = sample_texts(rulebook, expression.reads) | texts_of(request.POST)
    form = SituationForm(texts, catalog, expression.reads, live=live)
    context |= {"form": form, "inputs_key": ",".join(form.fields)}
    context["new_inputs"] = context["inputs_key"] != request.POST.get("inputs_key")
    try:
        refuse_if_invalid(form)
        line = {"intent": texts.get("intent") or next(iter(rulebook.intent_names), None)} | form.cleaned_data
        facts = rulebook.facts(situation_now(rulebook, line), world_for(request.agent, catalog, live=live))
        value = facts.evaluate(expression)
        context |= {"waiting": value.why} if isinstance(value, engine.Gap) else {"value": _display(value)}
    except (Refused, engine.ExpressionError, engine.InvalidValue) as error:
        context["error"] = str(error)
    return render(request, "authoring/simulator/tried.html", context)


def wants_live(request: PageRequest) -> bool:
    if live := request.POST.get("mode") == "live":
        require(request, "agent.read_live_state")
    return live


def _opened(request: PageRequest, rulebook: engine.Rulebook) -> tuple[Data, Data]:
    """The inputs that a link opens: a finding's example, a scenario, or a chat's failing or last turn.

    Also returns the scenario, if a simulation may be saved over it.
    """
    if number := request.GET.get("scenario"):
        scenario = {str(n): stored for n, stored in enumerate(rulebook.scenarios, 1)}.get(number)
        if scenario is None:
            raise Http404
        if not scenario.spec.turns:
            return scenario.spec.given, rulebook.document["scenarios"][int(number) - 1]
        step = rulebook.run_scenarios()[int(number) - 1].step
        return step.spec.given | {"conversation": dict(step.situation.conversation)}, {}
    try:
        facts = engine.check_plain(engine.parse_json(request.GET.get("facts", "{}")))
        if not isinstance(facts, dict):
            raise engine.InvalidValue("it is not a map of fields")
    except engine.InvalidValue as error:
        messages.error(request, f"The example in this link cannot be read: {error}.")
        return {}, {}
    return ({"facts": facts} if facts else {}), {}


def _lines(text: str) -> list[str]:
    """Split text for comparing. Browsers send a line break as CRLF from a form, and as LF from a script."""
    return text.strip().splitlines()


def _display(value: Any) -> str:
    if value is None:
        return "no value (null, or it reads a part that does not exist)"
    try:
        return engine.dump_json(engine.check_plain(value))
    except engine.InvalidValue:
        return str(value)


@agent_page()
def matrix(request: PageRequest, version: Version) -> HttpResponse:
    rulebook = rulebook_of(version)
    only = next((name for name in rulebook.intent_names if name == request.GET.get("intent")), None)
    choices = {
        key.removeprefix(WHEN): request.GET.get(key, "") for key in request.GET if key.startswith(WHEN)
    }
    menus = menus_of(rulebook, only, choices)
    intents = [(name, rulebook.catalog.intent_label(name)) for name in rulebook.intent_names]
    context: Data = {"intents": intents, "only": only, "menus": menus}
    try:
        context["matrices"] = matrices(rulebook, only, menus)
    except Refused as refusal:
        context["refusal"] = str(refusal)
    return render(request, "authoring/simulator/matrix.html", context)
