"""The menus of one expression, with its sentence, its value on the sample and what is wrong with it."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.authoring.editor.samples.trying import on_the_sample
from rules_app.models import Version
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.versions import Data, rulebook_of

from .kinds import CEL, Menus

_CHOICE = "menu:"


@require_POST
@agent_page()
def menus(request: PageRequest, version: Version) -> HttpResponse:
    """It changes nothing. With no choices, the menus are opened from `source`."""
    rulebook, posted = rulebook_of(version), {key: request.POST.get(key, "") for key in request.POST}
    chosen = {key.removeprefix(_CHOICE): value for key, value in posted.items() if key.startswith(_CHOICE)}
    source = engine.scrub(posted.get("source", ""))
    built = Menus(
        rulebook.catalog, chosen, source, own=posted.get("field", ""), is_test="field" not in posted
    )
    if chosen and built.kind != CEL:
        source = built.recipe.written() if built.recipe else ""
    context: Data = {"menus": built, "faults": built.board.faults}
    try:
        context |= _read_back(rulebook, built, source) if source.strip() else {}
    except engine.InvalidValue as error:
        context["faults"] = [str(error)]
    return render(request, "authoring/editor/menus.html", context)


def _read_back(rulebook: engine.Rulebook, built: Menus, source: str) -> Data:
    catalog = rulebook.catalog
    expression = catalog.scope.expression(source)
    return {
        "source": source,
        "sentence": engine.sentence_of(catalog, source),
        "tried": on_the_sample(rulebook, expression, is_test=built.is_test),
        "unknown_names": engine.unknown_names_in(rulebook, expression.tree),
    }
