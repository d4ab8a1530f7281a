from django.http import HttpResponse
from django.shortcuts import render

from rules_app.authoring.grid.columns import WHEN
from rules_app.errors import Refused
from rules_app.models import Version
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.versions import Data, rulebook_of

from .matrix import VARY, axes_of, chosen_intents, outcomes


@agent_page()
def matrix(request: PageRequest, version: Version) -> HttpResponse:
    rulebook = rulebook_of(version)
    intents = chosen_intents(rulebook, request.GET.get("intent", ""))
    choices = {
        key.removeprefix(WHEN): request.GET.get(key, "") for key in request.GET if key.startswith(WHEN)
    }
    axes = axes_of(rulebook, intents, choices)
    context: Data = {
        "all_intents": rulebook.intent_names,
        "intents": intents,
        "axes": axes,
        "varied": [axis.name for axis in axes if axis.chosen == VARY],
    }
    try:
        context["rows"] = outcomes(rulebook, intents, axes)
    except Refused as refusal:
        context["refusal"] = str(refusal)
    return render(request, "authoring/simulator/matrix.html", context)
