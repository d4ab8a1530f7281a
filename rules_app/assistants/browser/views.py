from base64 import b64decode
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import flashed, shown_on
from rules_app.models import Agent, Request, Screenshot
from rules_app.models.encryption import decrypt
from rules_app.store.access import PageRequest, agent_page, button, require, site_page

from . import services
from .chromium import what_is_missing


class SecretForm(forms.Form):
    name = forms.CharField(
        help_text="The model asks for it by this name. It replaces any secret with the same name."
    )
    value = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"}))
    origins = forms.MultipleChoiceField(label="May be typed at", widget=forms.CheckboxSelectMultiple)

    def __init__(self, request: PageRequest, origins: list[str]) -> None:
        super().__init__(request.POST if request.method == "POST" else None, label_suffix="")
        self.fields["origins"].choices = [(one, one) for one in origins]  # type: ignore[attr-defined]


@sensitive_post_parameters("value")
@agent_page("agent.administer")
def browser_settings(request: PageRequest, agent: Agent) -> HttpResponse:
    origins = list(agent.origins.values_list("origin", flat=True))
    form = SecretForm(request, origins)
    if form.is_valid():
        with shown_on(form):
            services.save_secret(actor=request.user.username, agent=agent, **form.cleaned_data)
            messages.success(request, f"Stored the secret {form.cleaned_data['name']}.")
            return redirect("browser", agent.slug)
    context = {
        "form": form,
        "origins": origins,
        "secrets": agent.secrets.defer("encrypted"),
        "missing": what_is_missing(),
        "may_list": request.user.has_perm("site.administer"),
    }
    return render(request, "assistants/browser/settings.html", context)


@button("agent.administer", back="browser")
def remove(request: PageRequest, agent: Agent) -> None:
    actor, given = request.user.username, engine.scrub(request.POST.dict())
    services.remove_origin(actor=actor, agent=agent, origin=given.get("origin", ""))
    services.delete_secret(actor=actor, agent=agent, name=given.get("secret", ""))


@require_POST
@site_page
def allow_origin(request: PageRequest, slug: str) -> HttpResponse:
    """Adds an origin. As with connections, only a site administrator chooses the hosts that are reached."""
    agent = get_object_or_404(Agent, slug=slug)
    with flashed(request):
        services.allow_origin(actor=request.user.username, agent=agent, origin=request.POST.get("origin", ""))
    return redirect("browser", agent.slug)


@never_cache
@agent_page()
def screenshot(request: PageRequest, agent: Agent, screenshot_id: int) -> HttpResponse:
    shot = get_object_or_404(Screenshot.objects.select_related("run"), pk=screenshot_id, run__agent=agent)
    if shot.run.draft_id:
        require(request, "agent.read_live_state")
    return HttpResponse(b64decode(decrypt(shot.encrypted)), content_type="image/jpeg")


@agent_page()
def request_screenshots(request: PageRequest, agent: Agent, request_id: UUID) -> HttpResponse:
    """Part of a request's timeline: the last screenshot before the request, and those after its action."""
    found = Request.objects.filter(pk=request_id, agent=agent, run__isnull=False).first()
    screenshots = []
    if found:
        shots = Screenshot.objects.filter(run=found.run_id).defer("encrypted")
        before = shots.filter(at__lte=found.created_at).exclude(request_id=request_id).last()
        screenshots = [*([before] if before else []), *shots.filter(request_id=request_id)]
    context = {"screenshots": screenshots, "request_id": request_id}
    return render(request, "assistants/browser/timeline.html", context)
