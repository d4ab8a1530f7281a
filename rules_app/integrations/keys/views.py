from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import get_user_model
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from rules_app.models import Agent, ApiKey
from rules_app.store.access import PageRequest, ShownOnce, agent_page, button
from rules_app.store.versions import rulebook_of

from .services import create_key, revoke_key
from .snippets import curl, first_call, guard_code, mcp_config, push_commands

_ROLES = "console.accounts.permissions.RoleBackend"


class KeyForm(forms.Form):
    name = forms.CharField(
        label="Name of the key", max_length=100, help_text="Say which program will use it."
    )
    scope = forms.ChoiceField(label="What it may do", choices=ApiKey.Scope.choices, required=False)
    authors: "forms.ModelMultipleChoiceField[Any]" = forms.ModelMultipleChoiceField(
        None,
        label="Other reviewers who will push with it",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Only for a key that pushes drafts. Neither you nor they can approve its drafts.",
    )

    def __init__(self, data: Any, agent: Agent, user: Any) -> None:
        super().__init__(data)
        authors: Any = self.fields["authors"]
        authors.queryset = (
            get_user_model().objects.with_perm("agent.review", obj=agent, backend=_ROLES).exclude(pk=user.pk)
        )
        if not authors.queryset.exists():
            del self.fields["authors"]


@agent_page("agent.administer")
def keys(request: PageRequest, agent: Agent) -> HttpResponse:
    form, secret, scope = KeyForm(request.POST or None, agent, request.user), "", ""
    if form.is_valid():
        name, scope = form.cleaned_data["name"], form.cleaned_data["scope"] or ApiKey.Scope.GATE
        authors = form.cleaned_data.get("authors", ())
        secret = create_key(actor=request.user.username, agent=agent, name=name, scope=scope, authors=authors)
        form = KeyForm(None, agent, request.user)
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
        "mcp": mcp_config(site, agent.slug, secrets.get(ApiKey.Scope.GATE, ""), rulebook),
        "pushing": push_commands(site, agent.slug, secrets.get(ApiKey.Scope.DRAFT, "")),
        "reading": curl(trail, secrets.get(ApiKey.Scope.READ, "")),
    }
