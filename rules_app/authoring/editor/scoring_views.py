"""The scoring page: the scoring table, limits and kinds of finding that scans use."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from rules_app import engine
from rules_app.errors import Refused, shown_on
from rules_app.models import Entry, Version
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, agent_page, button, require
from rules_app.store.versions import Data, excerpt, rulebook_of

from .edits import editing
from .entries import declare_intents_in_use
from .forms.simple import LimitsForm
from .grid_page import scoring_page
from .grid_views import grid_response
from .listings import LISTINGS
from .stored_rows import EntryRows

_LEVEL, _ACTION = "discloses", "ACT_EXTRACT"
_PARTS: list[tuple[str, str, Data]] = [
    ("intents", engine.SCAN_INTENT, {"description": "Send a scan's selected items to the model."}),
    ("levels", _LEVEL, {"effect": True, "description": "Text leaves for a model provider."}),
    ("actions", _ACTION, {"name": "Send the selected items to the model", "level": _LEVEL}),
    ("fields", "messages", {"type": "list", "from": "context", "description": "An item's last messages."}),
]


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

    def beside_the_table() -> Data:
        listing, kinds = LISTINGS["finding_kinds"], version.entries.filter(section="finding_kinds")
        return {
            "form": form,
            "listing": listing,
            "kinds": [(entry, listing.line(entry, catalog)) for entry in kinds],
            "may_send": engine.may_send(rulebook_of(version)),
        }

    return grid_response(request, "scoring", scoring_page, beside_the_table)


@button("agent.edit", back="scoring")
def allow_scans(request: PageRequest, version: Version) -> str:
    let_scans_send(version=version, user=request.user)
    return "The first rule now lets a scan use the model. You can restrict it on the Rules page."


def set_limits(*, version: Version, user: Any, token: str, **limits: int) -> None:
    with editing(version, user) as editor:
        entry = editor.get(version.entries.get(section="settings").pk, "settings", token)
        editor.put(entry, entry.name, engine.dump_json(entry.data | {"workflow": limits}))
        editor.summary = "Changed the workflow's limits"


def let_scans_send(*, version: Version, user: Any) -> None:
    """Add a rule that allows a scan's model call, with any intent, level, action and field that it needs."""
    with editing(version, user) as editor:
        if engine.may_send(rulebook_of(version)):
            raise Refused("There is already a rule that lets scans use the model.")
        declare_intents_in_use(editor, engine.SCAN_INTENT)
        for section, name, data in _PARTS:
            if not version.entries.filter(section=section, name=name).exists():
                editor.insert(Entry(section=section, name=name, body=engine.dump_json(data)))
        rule = {"name": "A scan may use the model", "when": {"intent": engine.SCAN_INTENT}, "action": _ACTION}
        added = EntryRows(editor, "rules").insert(rule, position=0)
        editor.summary = f"Added {added.label}, which lets scans use the model"
