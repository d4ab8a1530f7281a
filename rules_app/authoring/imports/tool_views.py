"""The pages for importing tools: submit the definitions, pick tools, and go on to the draft's preview."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from rules_app import engine
from rules_app.authoring.versions.drafts import blank_rulebook
from rules_app.errors import shown_on
from rules_app.formats import tools
from rules_app.models import Agent, Upload
from rules_app.store.access import PageRequest, agent_page, new_agent_page
from rules_app.store.versions import rulebook_of

from .tool_forms import AgentToolsForm, NewAgentToolsForm, PickForm
from .uploads import keep_document


@agent_page("agent.edit")
def give_tools(request: PageRequest, agent: Agent) -> HttpResponse:
    form = AgentToolsForm(agent, *([request.POST, request.FILES] if request.method == "POST" else []))
    if form.is_valid():
        return form.keep(agent, request.user)
    return render(request, "authoring/imports/tools.html", {"form": form})


@new_agent_page
def new_agent_from_tools(request: PageRequest) -> HttpResponse:
    form = NewAgentToolsForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with shown_on(form), transaction.atomic():
            return form.keep(form.create_agent(request.user), request.user)
    return render(request, "authoring/imports/new_agent.html", {"form": form})


@agent_page("agent.edit")
def pick_tools(request: PageRequest, agent: Agent, upload_id: UUID) -> HttpResponse:
    try:
        upload = agent.uploads.get(pk=upload_id, user=request.user)
        toolset = tools.read_tools(bytes(upload.content))
    except (Upload.DoesNotExist, engine.InvalidValue):
        messages.info(request, "Those definitions have expired. Paste or upload them again.")
        return redirect("import-tools", agent.slug)
    base = rulebook_of(upload.base) if upload.base else blank_rulebook(agent.name)
    form = PickForm(agent, base, toolset, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with shown_on(form):
            merged = form.merged(base)
            document, notes = merged.rulebook.document, [*toolset.notes, *merged.notes]
            return redirect(
                keep_document(
                    agent=agent,
                    user=request.user,
                    base=upload.base,
                    origin=upload.name,
                    document=document,
                    notes=notes,
                )
            )
    return render(
        request, "authoring/imports/pick_tools.html", {"upload": upload, "form": form, "toolset": toolset}
    )
