from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from rules_app.models import Agent, ApiKey
from rules_app.store.access import PageRequest, ShownOnce, agent_page, button
from rules_app.store.versions import rulebook_of

from .services import create_key, revoke_key
from .snippets import curl, first_call, guard_code


class KeyForm(forms.Form):
    name = forms.CharField(
        label="Name of the key", max_length=100, help_text="Say which program will use it."
    )
    scope = forms.ChoiceField(label="What it may do", choices=ApiKey.Scope.choices, required=False)


@agent_page("agent.administer")
def keys(request: PageRequest, agent: Agent) -> HttpResponse:
    form, secret, scope = KeyForm(request.POST or None), "", ""
    if form.is_valid():
        name, scope = form.cleaned_data["name"], form.cleaned_data["scope"] or ApiKey.Scope.GATE
        secret = create_key(actor=request.user.username, agent=agent, name=name, scope=scope)
        form = KeyForm()
    context = {"keys": agent.keys.order_by("-pk"), "form": form, "secret": secret}
    context |= _snippets(request, agent, {scope: secret})
    if secret:
        return ShownOnce(request, "integrations/keys/list.html", context, url=request.path)
    return render(request, "integrations/keys/list.html", context)


@button("agent.administer", back="keys")
def revoke(request: PageRequest, agent: Agent, key_id: int) -> str:
    key = get_object_or_404(agent.keys, pk=key_id)
    revoke_key(actor=request.user.username, key=key)
    return f"Revoked the key {key}."


def _snippets(request: PageRequest, agent: Agent, secrets: dict[str, str]) -> dict[str, str]:
    """The page's example code. `secrets` holds the key that was just created, under its scope."""
    site = settings.INTERLOCK_URL or request.build_absolute_uri("/").rstrip("/")
    decisions, trail = (site + reverse(name, args=[agent.slug]) for name in ("api-decisions", "api-trail"))
    rulebook = rulebook_of(agent.live) if agent.live else None
    return {
        "command": curl(decisions, secrets.get(ApiKey.Scope.GATE, ""), first_call(rulebook)),
        "code": guard_code(site, agent.slug, rulebook),
        "reading": curl(trail, secrets.get(ApiKey.Scope.READ, "")),
    }
