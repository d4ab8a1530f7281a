import shlex

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.access import PageRequest, agent_page
from rules_app.models import Agent
from rules_app.storage import excerpt

from .services import create_key, revoke_key


class KeyForm(forms.Form):
    name = forms.CharField(
        label="Name of the key", max_length=100, help_text="Say which program will use it."
    )


@agent_page("agent.administer")
def keys(request: PageRequest, agent: Agent) -> HttpResponse:
    form, secret = KeyForm(request.POST or None), ""
    if form.is_valid():
        secret = create_key(actor=request.user.username, agent=agent, name=form.cleaned_data["name"])
        form = KeyForm()
    context = {
        "keys": agent.keys.order_by("-pk"),
        "form": form,
        "secret": secret,
        "command": _first_call(request, agent, secret or "KEY"),
    }
    return render(request, "keys/list.html", context)


@require_POST
@agent_page("agent.administer")
def revoke(request: PageRequest, agent: Agent, key_id: int) -> HttpResponse:
    key = get_object_or_404(agent.keys, pk=key_id)
    revoke_key(actor=request.user.username, key=key)
    messages.success(request, f"Revoked the key {key}.")
    return redirect("keys", agent.slug)


def _first_call(request: PageRequest, agent: Agent, secret: str) -> str:
    """A dry run that can be pasted into a shell."""
    intents = excerpt(agent.live).catalog.intents if agent.live else {}
    body = {"conversation_id": "first", "intent": next(iter(intents), "hello"), "entities": {}, "context": {}}
    path = reverse("api-decisions", args=[agent.slug])
    url = settings.INTERLOCK_URL + path if settings.INTERLOCK_URL else request.build_absolute_uri(path)
    return (
        f"curl {shlex.quote(url)} \\\n"
        f"  -H 'Authorization: Bearer {secret}' -H 'Content-Type: application/json' \\\n"
        f"  -d {shlex.quote(engine.dump_json(body | {'dry_run': True}))}"
    )
