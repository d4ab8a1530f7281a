"""The panel of findings, and the buttons in it that mend one."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Version
from rules_app.store.access import PageRequest, agent_page, button
from rules_app.store.versions import analysis_of

from . import rules
from .stored_rows import StoredRow, rows_in


class MarkForm(forms.Form):
    rule = forms.CharField(max_length=100)
    later = forms.CharField(max_length=100)
    stamp = forms.CharField(max_length=100)
    reason = forms.CharField(max_length=1000, required=False)


@agent_page()
def findings(request: PageRequest, version: Version) -> HttpResponse:
    """The panel of findings. It loads after each edit, so that analysis never delays saving."""
    context = {"analysis": analysis_of(version), "editable": version.is_open and request.may["edit"]}
    return render(request, "authoring/editor/findings/panel.html", context)


@button("agent.edit", back="rules")
def fill_gap(request: PageRequest, version: Version) -> HttpResponse:
    """Add a rule, or a row of `table`, for a gap. It goes last, so that it takes nothing from another."""
    try:
        when = engine.check_plain(engine.parse_json(request.POST.get("when", "")))
    except engine.InvalidValue as error:
        raise Refused(f"This gap cannot be read: {error}.") from None
    table = request.POST.get("table", "")
    section = "tables" if table else "rules"
    row = rules.add_rule(version=version, user=request.user, when=when, section=section, group=table)
    next_step = "Now give it its value." if table else "It refuses until you choose its action."
    messages.success(request, f"Added {row.label} for that gap. {next_step}")
    return _back_to(version, row)


@button("agent.edit", back="rules")
def mend_unreached(request: PageRequest, version: Version) -> HttpResponse:
    """Move a row that is never reached `above` or `below` the row that covers it, or else delete it."""
    posted = request.POST
    if posted.get("revision") != str(version.revision):
        raise Refused("The draft has changed since that was found. Look at the findings again.")
    row = _named(version, posted.get("table", ""), posted.get("row", ""))
    if other := posted.get("above") or posted.get("below"):
        beside = _named(version, posted.get("table", ""), other).pk
        row = rules.move_rule(
            version=version,
            user=request.user,
            section=row.section,
            entry_id=row.pk,
            beside=beside,
            down="below" in posted,
        )
        messages.success(request, f"Moved {row.label} to row {row.position + 1}. Undo takes it back.")
    else:
        done = rules.delete_rule(
            version=version, user=request.user, section=row.section, entry_id=row.pk, token=row.token
        )
        messages.success(request, f"{done}. Undo brings it back.")
    return _back_to(version, row)


@button("agent.edit", back="rules")
def mark_intended(request: PageRequest, version: Version) -> HttpResponse:
    form = MarkForm(request.POST)
    if not form.is_valid():
        raise Refused("Give a reason of at most 1,000 characters.")
    return _back_to(version, rules.mark_overlap(version=version, user=request.user, **form.cleaned_data))


def _named(version: Version, table: str, name: str) -> StoredRow:
    entries = version.entries.filter(section="tables" if table else "rules", name=table or name)
    rows: list[StoredRow] = [row for entry in entries for row in rows_in(entry)] if table else [*entries]
    if (row := next((row for row in rows if row.name == name), None)) is None:
        raise Refused(f"There is no longer a row {engine.quote(name)}.")
    return row


def _back_to(version: Version, row: StoredRow) -> HttpResponse:
    return redirect(f"{version.url('values' if row.section == 'tables' else 'rules')}?focus={row.pk}")
