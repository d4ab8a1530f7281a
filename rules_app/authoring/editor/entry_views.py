"""The pages that list, add, change and delete a version's entries."""

from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import Refused, flashed
from rules_app.integrations.connections.services import connections_for
from rules_app.models import Entry, Version
from rules_app.shared_forms import seen_in, shared_form
from rules_app.store.access import PageRequest, agent_page, require
from rules_app.store.labels import labels_in
from rules_app.store.versions import analysis_of, excerpt, rulebook_of

from .edits import InvalidEdit, state_of
from .entries import delete_entry, dependents_of, rename_enum_value, save_entry
from .forms import FORMS, EntryForm
from .listings import LISTINGS, title_of
from .menus.completion import completions
from .samples.views import sample_panel
from .undo import undo

# The token that a form carries once its sender has been told that the entry was deleted.
_DELETED = "deleted"


class ValueRenameForm(forms.Form):
    old = forms.CharField(strip=False)
    new = forms.CharField()


@agent_page()
def entries(request: PageRequest, version: Version, section: str) -> HttpResponse:
    if section == "settings":
        return redirect(version.url("entry", section, version.entries.get(section=section).pk))
    if section == "finding_kinds":
        return redirect(version.url("scoring"))
    if section not in LISTINGS:
        raise Http404
    listing, catalog = LISTINGS[section], excerpt(version).catalog
    listed = list(version.entries.filter(section=section))
    lines = [
        {
            "entry": entry,
            "title": title_of(entry, catalog),
            "cells": listing.line(entry, catalog),
            "failures": failures,
        }
        for entry, failures in zip(listed, _failures(version, section, len(listed)), strict=False)
    ]
    context = {"section": section, "listing": listing, "lines": lines, "editable": _editable(request)}
    return render(request, "authoring/editor/entries.html", context)


@agent_page()
def entry(request: PageRequest, version: Version, section: str, entry_id: int | None = None) -> HttpResponse:
    may_be_added = section not in ("rules", "scoring", "scenarios", "settings")
    if section not in FORMS or (entry_id is None and not may_be_added):
        raise Http404
    posted = request.POST if request.method == "POST" else None
    if posted is not None or entry_id is None:
        require(request, "agent.edit")
    with transaction.atomic() if posted is not None else nullcontext():
        if posted is not None:
            # Nobody else may save between the merge and this save.
            version.refresh_from_db(from_queryset=Version.objects.select_for_update(no_key=True))
        form, token = _form_for(request, section, entry_id, posted)
        if form.is_valid() and (saved := _save(request, form)):
            messages.success(
                request,
                f"Saved “{title_of(saved, excerpt(version).catalog)}”."
                if section in engine.NAMED_SECTIONS
                else f"Saved {saved.label}.",
            )
            if section == "lookups" and entry_id is None:  # Its sample comes next.
                return redirect(f"{version.url('entry', section, saved.pk)}?{request.GET.urlencode()}")
            return redirect(_list_url(version, saved) + form.landing(saved.name))
    stored = form.entry
    if posted is None and entry_id is None:
        form.prefill(request.GET.dict())
    context = {
        "section": section,
        "noun": LISTINGS[section].noun if section in LISTINGS else section,
        "entry": stored,
        "form": form,
        "token": token,
        "editable": _editable(request),
        "back": _list_url(version, stored),
        "users": _users_of(version, stored, form.catalog),
    }
    if section in engine.NAMED_SECTIONS and stored.pk:
        context["title"] = title_of(stored, form.catalog)
    if form.has_expressions:
        context["completions"] = completions(form.catalog)
    if section == "lookups":
        context["came_from"] = _own_page(request.GET.get("next", ""))
        context |= sample_panel(stored.name, form.catalog) if stored.pk else {}
    return render(request, "authoring/editor/entry.html", context)


@require_POST
@agent_page("agent.edit")
def delete(request: PageRequest, version: Version, section: str, entry_id: int) -> HttpResponse:
    if section not in LISTINGS:
        raise Http404
    with flashed(request):
        token = request.POST.get("token", "")
        done = delete_entry(
            version=version, user=request.user, section=section, entry_id=entry_id, token=token
        )
        messages.success(request, f"{done}.")
    return redirect(version.url("entries", section))


@require_POST
@agent_page("agent.edit")
def rename_value(request: PageRequest, version: Version, entry_id: int) -> HttpResponse:
    section = get_object_or_404(version.entries, pk=entry_id, section__in=engine.COLUMN_SECTIONS).section
    form = ValueRenameForm(request.POST)
    with flashed(request):
        if not form.is_valid():
            raise Refused("Choose a value, and give its new name.")
        rename_enum_value(version=version, user=request.user, entry_id=entry_id, **form.cleaned_data)
        messages.success(request, "Renamed the value, including in the cells and scenarios that use it.")
    return redirect(version.url("entry", section, entry_id))


@require_POST
@agent_page("agent.edit")
def undo_edit(request: PageRequest, version: Version) -> HttpResponse:
    with flashed(request):
        messages.success(request, f"{undo(version=version, user=request.user)[0]}.")
    return redirect(_own_page(request.POST.get("next", "")) or version)


def _form_for(
    request: PageRequest, section: str, entry_id: int | None, posted: QueryDict | None
) -> tuple[EntryForm, str]:
    """Return the entry's form, merged with what others have saved since it was opened, and its token."""
    version, token = request.version, request.POST.get("token", "")
    catalog, connections = excerpt(version).catalog, list(connections_for(request.agent))
    in_section = version.entries.filter(section=section)
    stored = in_section.filter(pk=entry_id).first() if entry_id else Entry(section=section)
    if stored is None:
        last_seen = seen_in(request.POST).get("about")
        if not last_seen and not (posted is not None and section in engine.NAMED_SECTIONS):
            raise Http404
        form = FORMS[section](posted, Entry(section=section, **last_seen or {}), catalog, connections)
        if token != _DELETED:
            form.add_error(
                None,
                "Someone deleted this while you were editing it. What you typed is still here. "
                "Save again to add it back.",
            )
        return form, _DELETED
    form = shared_form(
        request,
        posted,
        lambda data: FORMS[section](data, stored, catalog, connections),
        is_outdated=bool(entry_id) and token != stored.token,
        about=entry_id and state_of(stored),
    )
    return form, stored.token


def _save(request: PageRequest, form: EntryForm) -> Entry | None:
    """Save the entry. If that is refused, add the reason to the form and return None."""
    section, name = form.entry.section, ""
    try:
        name, data = form.result()
        return save_entry(
            version=request.version,
            user=request.user,
            section=section,
            name=name,
            data=data,
            entry_id=form.entry.pk,
            position=form.entry.position,
        )
    except InvalidEdit as invalid:
        form.show(invalid, name, section)
    except (Refused, engine.InvalidValue) as error:
        form.add_error(None, str(error))
    return None


def _users_of(version: Version, entry: Entry, catalog: engine.Catalog) -> dict[str, list[tuple[str, str]]]:
    """The entries that refer to this one, by their kind, each with its title and its page."""
    users: dict[str, list[tuple[str, str]]] = {}
    for other in dependents_of(version, entry) if entry.pk and entry.section in engine.NAMED_SECTIONS else ():
        is_row = other.section in ("rules", "scoring")
        page = _list_url(version, other) if is_row else version.url("entry", other.section, other.pk)
        users.setdefault(engine.readable(other.section), []).append((title_of(other, catalog), page))
    return users


def _own_page(link: str) -> str:
    """The link if it leads to a page of this site, or else nothing."""
    return link if link.startswith("/") and url_has_allowed_host_and_scheme(link, None) else ""


def _editable(request: PageRequest) -> bool:
    return request.version.is_open and request.may["edit"]


def _list_url(version: Version, entry: Entry) -> str:
    if entry.section in ("rules", "scoring"):
        return f"{version.url(entry.section)}?focus={entry.pk}"
    return version.url("entries", entry.section)


def _failures(version: Version, section: str, count: int) -> list[Any]:
    """For each entry of the section, its failures. Only scenarios and invariants can have any."""
    if section == "scenarios":
        rulebook = rulebook_of(version)
        in_labels = labels_in(rulebook).in_text
        return [list(map(in_labels, result.failures)) for result in rulebook.run_scenarios()]
    if section == "invariants" and count:
        findings = [check for check in analysis_of(version).blocking if check.kind != "scenario"]
        return [
            [f for f in findings if f.subject == check.label] for check in rulebook_of(version).invariants
        ]
    return [None] * count
