"""The pages of rules and of values, and the endpoint to which their script sends edits."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.text import capfirst
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Version
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.versions import Data

from . import rules
from .edits import InvalidEdit, StaleEdit
from .grid_page import FilterForm, GridPage, rules_page, single_row, values_page
from .paste import PasteClash, paste_block
from .stored_rows import StoredRow, find_row
from .undo import undo


class OperationForm(forms.Form):
    operation = forms.ChoiceField(
        choices=[(name, name) for name in ("set", "add", "copy", "move", "delete", "undo")]
    )
    entry = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    token = forms.CharField(required=False)
    column = forms.CharField(required=False)
    text = forms.CharField(required=False, strip=False, max_length=20_000)
    beside = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    group = forms.CharField(required=False)
    down = forms.BooleanField(required=False)


class _Rows(forms.RegexField):
    """A list of rules, one a line, each as an entry's id and its token."""

    def __init__(self) -> None:
        super().__init__(r"\A([0-9]{1,18} \S+(\n|\Z))*\Z", required=False, strip=True)

    def clean(self, value: Any) -> dict[int, str]:
        return {int(pk): token for pk, token in map(str.split, super().clean(value).splitlines())}


class PasteForm(forms.Form):
    """A pasted block. `columns` has one column key a line; see `paste_block` for the rest."""

    block = forms.CharField(strip=False, max_length=500_000)
    columns = forms.CharField(required=False)
    rows = _Rows()
    above = _Rows()
    group = forms.CharField(required=False)
    extend = forms.BooleanField(required=False)


@agent_page()
def rules_grid(request: PageRequest, version: Version) -> HttpResponse:
    return grid_response(request, "rules", rules_page)


@agent_page()
def values_grid(request: PageRequest, version: Version) -> HttpResponse:
    return grid_response(request, "values", values_page)


def grid_response(
    request: PageRequest,
    name: str,
    build: Callable[[Version, Data], GridPage],
    more: Callable[[], Data] = dict,
) -> HttpResponse:
    """The page of that name, with `more` in its context. The page's script gets only the rows."""
    form = FilterForm(request.GET)
    form.is_valid()
    context = {
        "grid": build(request.version, form.cleaned_data),
        "filters": form.cleaned_data,
        "editable": request.version.is_open and request.may["edit"],
    }
    if request.htmx:
        return render(request, f"authoring/editor/{name}_table.html", context)
    return render(request, f"authoring/editor/{name}.html", context | more())


@require_POST
@agent_page("agent.edit")
def edit_rules(request: PageRequest, version: Version, section: str = "rules") -> HttpResponse:
    form = (PasteForm if "block" in request.POST else OperationForm)(request.POST)
    if not form.is_valid():
        problems = (str(error) for errors in form.errors.values() for error in errors)
        return JsonResponse({"error": " ".join(problems)}, status=400)
    data: dict[str, Any] = {"operation": "paste", "entry": None} | form.cleaned_data
    try:
        return JsonResponse(_perform(request, version, section, data))
    except PasteClash as clash:
        panel = render_to_string("authoring/editor/paste_clashes.html", {"clashes": clash.clashes}, request)
        return JsonResponse({"error": str(clash), "clashes": panel}, status=409)
    except StaleEdit as stale:
        entry = find_row(version, section, data["entry"])
        return JsonResponse({"error": str(stale), "row": entry and _render(request, entry)}, status=409)
    except InvalidEdit as invalid:
        whole = data["operation"] != "set"
        return _refusal(" ".join(invalid.lines) if whole else "; ".join(p.message for p in invalid.problems))
    except (Refused, engine.InvalidValue) as refusal:
        return _refusal(str(refusal))


def _perform(request: PageRequest, version: Version, section: str, data: dict[str, Any]) -> dict[str, Any]:
    who: dict[str, Any] = {"version": version, "user": request.user, "section": section}
    entry_id = data["entry"] or 0
    match data["operation"]:
        case "set":
            cell = {key: data[key] for key in ("token", "column", "text")}
            entry = rules.set_cell(**who, **cell, entry_id=entry_id, was=request.POST.get("was"))
            return {"row": _render(request, entry), "message": f"Saved {entry.label}."}
        case "paste":
            done = paste_block(
                **who,
                group=data["group"],
                text=data["block"],
                columns=data["columns"].splitlines(),
                rows=data["rows"],
                above=data["above"],
                extend=data["extend"],
                choices=request.POST,
            )
            return {"message": f"{done}. Undo takes it all back."}
        case "add":
            entry = rules.add_rule(**who, after=data["entry"], group=data["group"])
            return {"focus": entry.pk, "message": f"Added {entry.label}."}
        case "copy":
            entry = rules.copy_rule(**who, entry_id=entry_id)
            return {"focus": entry.pk, "message": f"Copied as {entry.label}."}
        case "move":
            entry = rules.move_rule(**who, entry_id=entry_id, beside=data["beside"], down=data["down"])
            return {"focus": entry.pk, "message": f"{capfirst(entry.label)} is now row {entry.position + 1}."}
        case "delete":
            done = rules.delete_rule(**who, entry_id=entry_id, token=data["token"])
            return {"message": f"{done}. Undo brings it back."}
    summary, entry_id = undo(version=version, user=request.user)
    return {"focus": entry_id, "message": f"{summary}."}


def _render(request: PageRequest, entry: StoredRow) -> str:
    context = {"row": single_row(request.version, entry), "editable": True}
    return render_to_string("authoring/grid/row.html", context, request)


def _refusal(message: str) -> JsonResponse:
    return JsonResponse({"error": message}, status=422)
