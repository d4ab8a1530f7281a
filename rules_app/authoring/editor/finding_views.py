"""The findings panel of the rules page. It loads after each edit, so that analysis never delays saving."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import Refused, flashed
from rules_app.models import Version
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.versions import analysis_of

from .rules import add_rule, mark_overlap


class MarkForm(forms.Form):
    rule = forms.CharField(max_length=100)
    later = forms.CharField(max_length=100)
    stamp = forms.CharField(max_length=100)
    reason = forms.CharField(max_length=1000, required=False)


@agent_page()
def findings(request: PageRequest, version: Version) -> HttpResponse:
    context = {"analysis": analysis_of(version), "editable": version.is_open and request.may["edit"]}
    return render(request, "authoring/editor/findings/panel.html", context)


@require_POST
@agent_page("agent.edit")
def fill_gap(request: PageRequest, version: Version) -> HttpResponse:
    """Add a rule for a gap. It goes last, so that it takes no request from another rule."""
    with flashed(request):
        try:
            when = engine.check_plain(engine.parse_json(request.POST.get("when", "")))
        except engine.InvalidValue as error:
            raise Refused(f"This gap cannot be read: {error}.") from None
        entry = add_rule(version=version, user=request.user, when=when)
        messages.success(
            request, f"Added {entry.label} for that gap. It refuses until you choose its action."
        )
        return redirect(f"{version.url('rules')}?focus={entry.pk}")
    return redirect(version)


@require_POST
@agent_page("agent.edit")
def mark_intended(request: PageRequest, version: Version) -> HttpResponse:
    form = MarkForm(request.POST)
    with flashed(request):
        if not form.is_valid():
            raise Refused("Give a reason of at most 1,000 characters.")
        entry = mark_overlap(version=version, user=request.user, **form.cleaned_data)
        return redirect(f"{version.url('rules')}?focus={entry.pk}")
    return redirect(version)
