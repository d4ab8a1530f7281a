"""The scoring page: a workflow's table, limits and kinds of finding."""

from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import flashed, shown_on
from rules_app.models import Version
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, agent_page, require
from rules_app.store.versions import excerpt, rulebook_of

from .forms.scores import LimitsForm
from .listings import LISTINGS
from .pages import scoring_grid
from .scores import let_scans_send, set_limits


@agent_page()
def scoring(request: PageRequest, version: Version) -> HttpResponse:
    catalog, token = excerpt(version).catalog, version.entries.get(section="settings").token
    posted = request.POST if request.method == "POST" else None
    if posted is not None:
        require(request, "agent.edit")
    initial = catalog.settings.workflow.model_dump() | {"token": token}
    form = shared_form(request, posted, partial(LimitsForm, initial=initial))
    if form.is_valid():
        with shown_on(form):
            set_limits(version=version, user=request.user, **form.cleaned_data)
            messages.success(request, "Saved the limits.")
            return redirect(version.url("scoring"))
    kinds = version.entries.filter(section="finding_kinds")
    context = {
        "grid": scoring_grid(version, list(version.entries.filter(section="scoring"))),
        "focus": request.GET.get("focus", ""),
        "editable": version.is_open and request.may["edit"],
    }
    if request.htmx:
        return render(request, "authoring/editor/scoring_table.html", context)
    context |= {
        "form": form,
        "listing": LISTINGS["finding_kinds"],
        "kinds": [(entry, LISTINGS["finding_kinds"].line(entry, catalog)) for entry in kinds],
        "may_send": engine.may_send(rulebook_of(version)),
    }
    return render(request, "authoring/editor/scoring.html", context)


@require_POST
@agent_page("agent.edit")
def allow_scans(request: PageRequest, version: Version) -> HttpResponse:
    with flashed(request):
        let_scans_send(version=version, user=request.user)
        messages.success(
            request, "The first rule now lets a scan use the model. Tighten it on the Rules page."
        )
    return redirect(version.url("scoring"))
