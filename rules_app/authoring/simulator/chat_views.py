"""The chat page. The conversation is kept in the page, encrypted, so none of it is stored on the server."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, TypeVar

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.assistants.conversations.warm_up import warm_up
from rules_app.errors import Refused, refuse_if_invalid
from rules_app.gate.simulation.inputs import SituationForm, texts_from, texts_of
from rules_app.integrations.providers.services import configured_model, endpoints
from rules_app.models import Version
from rules_app.models.encryption import WrongKey, decrypt, encrypt
from rules_app.store.access import PageRequest, agent_page, require
from rules_app.store.versions import Data, rulebook_of

from .chat import Chat, ChatOptions, say
from .decisions import relevant_names
from .samples import sample_customers
from .views import save_and_report, wants_live

MAX_TURNS = 50
# With more state fields than this, only those of an opener's intent are in view.
MAX_STATE_INPUTS = 12

Item = TypeVar("Item")


class ChatForm(forms.Form):
    message = forms.CharField(max_length=4000)
    beside = forms.IntegerField(required=False)
    use_model = forms.BooleanField(required=False)
    status = forms.ChoiceField(choices=[(name, name) for name in ("succeeded", "failed", "unknown")])
    result = forms.CharField(required=False, max_length=100_000)

    def clean_result(self) -> Any:
        try:
            return engine.check_plain(engine.parse_yaml(self.cleaned_data["result"]))
        except engine.InvalidValue as error:
            raise forms.ValidationError(str(error)) from None


@agent_page()
def chat(request: PageRequest, version: Version) -> HttpResponse:
    """Show the page. A POST renders only the inputs: for an opener, or for the other kind of state."""
    rulebook, models = rulebook_of(version), endpoints()
    warm_up(rulebook, models)
    live = wants_live(request) if request.method == "POST" else request.may["read_live_state"]
    customers = sample_customers(rulebook)
    customer = _numbered(customers, request.GET.get("customer")) or next(iter(customers), None)
    texts = texts_from(customer.line if customer else {}, rulebook.catalog) | texts_of(request.POST)
    state = [name for name, spec in rulebook.catalog.fields.items() if spec.source == "state"]
    first = state if len(state) <= MAX_STATE_INPUTS else []
    if customer and (opener := _numbered(customer.openers, request.POST.get("opener"))):
        texts, live = texts_from(opener.line, rulebook.catalog), False
        first = first or relevant_names(rulebook, opener.intent)
    elif live:
        texts.pop("now", None)  # An opener's time would misjudge today's state.
    others = request.agent.versions.exclude(pk=version.pk).exclude(status="discarded")
    context = {
        "form": _inputs(texts, rulebook.catalog, first, live=live),
        "customers": customers,
        "customer": customer,
        "live": live,
        "others": others.order_by("-number")[:30],
        "models": [endpoint.name for endpoint in models],
    }
    template = "authoring/simulator/inputs.html" if request.htmx else "authoring/simulator/chat.html"
    return render(request, template, context)


@require_POST
@agent_page()
def send(request: PageRequest, version: Version) -> HttpResponse:
    try:
        context = _take_turn(request, version)
    except (Refused, engine.InvalidValue) as error:
        return render(request, "authoring/simulator/chat_turn.html", {"error": str(error)})
    response = render(request, "authoring/simulator/chat_turn.html", context)
    response["HX-Trigger-After-Swap"] = "answered"
    return response


@require_POST
@agent_page("agent.edit")
def save(request: PageRequest, version: Version) -> HttpResponse:
    def scenario() -> Data:
        if turns := _chats(request, [version])[0].turns:
            return {"turns": turns}
        raise Refused("No message of this conversation has been decided by the rules yet.")

    return save_and_report(request, version, scenario)


def _numbered(items: Sequence[Item], number: str | None) -> Item | None:
    return {str(n): item for n, item in enumerate(items, 1)}.get(number or "")


def _take_turn(request: PageRequest, version: Version) -> Data:
    form, live = ChatForm(request.POST), wants_live(request)
    refuse_if_invalid(form)
    data = form.cleaned_data
    if data["use_model"]:
        require(request, "agent.read_live_state")
    versions = [version, *request.agent.versions.filter(number=data["beside"] or 0).exclude(pk=version.pk)]
    chats, rulebooks = _chats(request, versions), [rulebook_of(each) for each in versions]
    if len(chats[0].turns) >= MAX_TURNS:
        raise Refused(f"A simulated conversation has at most {MAX_TURNS} turns. Start again.")
    sides = []
    for each, rulebook, side in zip(versions, rulebooks, chats, strict=True):
        inputs = _inputs(texts_of(request.POST), rulebook.catalog, live=live)
        refuse_if_invalid(inputs)
        options = ChatOptions(inputs.cleaned_data, live, data["status"], data["result"])
        model = configured_model() if data["use_model"] else None
        sides.append((each, say(request.agent, rulebook, side, options, data["message"], model)))
    answers = [exchange.turn.answer for _, exchange in sides]
    outcomes = [
        (one["status"], *map(one["decision"].get, ("action", "params", "requires"))) for one in answers
    ]
    state = {str(each.pk): asdict(side) for each, side in zip(versions, chats, strict=True)}
    differs = outcomes[0] != outcomes[-1]
    return {"message": data["message"], "sides": sides, "differs": differs, "state": encrypt(state)}


def _chats(request: PageRequest, versions: list[Version]) -> list[Chat]:
    if not (encrypted := request.POST.get("chat")):
        return [Chat() for _ in versions]
    try:
        state = decrypt(encrypted)
        return [Chat(**state[str(version.pk)]) for version in versions]
    except (WrongKey, KeyError, TypeError, ValueError):
        raise Refused("This conversation began with other versions. Start again.") from None


def _inputs(
    texts: dict[str, str], catalog: engine.Catalog, first: Sequence[str] = (), *, live: bool
) -> SituationForm:
    return SituationForm(texts, catalog, first, live=live, spoken=True)
