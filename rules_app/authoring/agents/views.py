from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from rules_app.authoring.imports.uploads import keep_file
from rules_app.authoring.imports.views import NewAgentForm, UploadForm
from rules_app.authoring.versions.drafts import blank_rulebook, store_draft
from rules_app.errors import shown_on
from rules_app.integrations.connections.services import connections_for, connections_named, posts_refused
from rules_app.models import Agent
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, agent_page, new_agent_page, paginate, require
from rules_app.store.agents import SETTINGS, configure_agent
from rules_app.store.versions import excerpt

from .first_steps import first_steps, with_progress


class AgentSettingsForm(forms.Form):
    name = forms.CharField(max_length=100)
    approvals_needed = forms.IntegerField(
        label="Approvals needed to publish",
        min_value=0,
        max_value=10,
        help_text="0 skips review, but only while Interlock has one user. After that it counts as 1.",
    )
    shadow_days = forms.IntegerField(
        label="Reviewed days in shadow needed to publish",
        min_value=0,
        max_value=90,
        help_text="Days for which a draft must run beside the live version, with its disagreements "
        "reviewed. We suggest 7. Enter 0 to require none.",
    )
    confirmation_minutes = forms.IntegerField(
        label="Minutes for a customer to confirm", min_value=1, max_value=43_200
    )
    approval_minutes = forms.IntegerField(
        label="Minutes for staff to approve",
        min_value=1,
        max_value=43_200,
        help_text="After approval, the calling program has the same time again to claim the action.",
    )
    grant_minutes = forms.IntegerField(
        label="Minutes for the caller to report a granted action",
        min_value=1,
        max_value=1440,
        help_text="If no report comes in time, the outcome is unknown and a person must settle it.",
    )
    takes_requests = forms.ChoiceField(
        label="Who may send it requests by form",
        choices=Agent.Requesters.choices,
        required=False,
        help_text="For requests such as expense claims. The rules treat the sender as the customer, "
        "identified by their username.",
    )


@new_agent_page
def new_agent(request: PageRequest) -> HttpResponse:
    form = NewAgentForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file, loaded, user = form.cleaned_data["file"], form.loaded, request.user
        with shown_on(form), transaction.atomic():
            agent = form.create_agent(user)
            if file and (loaded is None or loaded.notes):
                return redirect(
                    keep_file(agent=agent, user=user, base=None, name=file.name, content=file.content)
                )
            origin = file.name if loaded else "nothing"
            rulebook = loaded.rulebook if loaded else blank_rulebook(agent.name)
            draft = store_draft(agent=agent, rulebook=rulebook, actor=user.username, origin=origin, user=user)
            return redirect(draft)
    return render(request, "authoring/agents/new_agent.html", {"form": form})


@agent_page()
def versions(request: PageRequest, agent: Agent) -> HttpResponse:
    form = UploadForm(agent)
    if request.method == "POST":
        require(request, "agent.edit")
        form = UploadForm(agent, request.POST, request.FILES)
        if form.is_valid():
            file, base = form.cleaned_data["file"], form.cleaned_data["base"]
            kept = keep_file(agent=agent, user=request.user, base=base, name=file.name, content=file.content)
            return redirect(kept)
    catalog = excerpt(agent.live).catalog if agent.live else None
    named = connections_named(catalog) if catalog else set()
    context = {
        "page": paginate(request, agent.versions.prefetch_related("trials").order_by("-number"), 50),
        "form": form,
        "steps": first_steps(with_progress(Agent.objects.all()).get(pk=agent.pk), request.user),
        "unconnected": sorted(named - connections_for(agent).keys()),
        "posts_refused": posts_refused(agent, catalog) if catalog else [],
    }
    return render(request, "authoring/agents/versions.html", context)


@agent_page("agent.administer")
def agent_settings(request: PageRequest, agent: Agent) -> HttpResponse:
    initial = {name: getattr(agent, name) for name in SETTINGS}
    form = shared_form(request, request.POST or None, lambda data: AgentSettingsForm(data, initial=initial))
    if form.is_valid():
        with shown_on(form):
            configure_agent(actor=request.user.username, agent=agent, settings=form.cleaned_data)
            messages.success(request, "Saved the settings.")
            return redirect("agent-settings", agent.slug)
    return render(request, "authoring/agents/agent_settings.html", {"form": form})
