"""The pages that start “Draft rules”, and that show and settle its proposals."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app.authoring.editor.forms.citations import Picker, clause_label
from rules_app.authoring.policy.display import PolicyPages
from rules_app.errors import flashed, shown_on
from rules_app.integrations.providers.services import endpoints
from rules_app.models import ProposedEntry, Version
from rules_app.store.access import PageRequest, agent_page

from .accepting import Standing, accept_proposal, dismiss_proposal
from .job import MAX_CLAUSES, MAX_ROUNDS, start_drafting
from .proposals import Proposal, runs_an_action


class DraftingForm(forms.Form):
    clause_ids = forms.MultipleChoiceField(
        label="Clauses", required=False, widget=Picker("Choose other clauses")
    )
    provider = forms.ChoiceField(label="Model")

    def __init__(self, data: Any, pages: PolicyPages, chosen: list[str]) -> None:
        uncovered = [one.spec.id for one in pages.clauses if one.covered.standing == "uncovered"]
        super().__init__(data, initial={"clause_ids": chosen or uncovered[:MAX_CLAUSES]})
        inputs: Any = self.fields
        inputs["clause_ids"].choices = [
            (c.id, clause_label(c)) for c in pages.rulebook.policy if not c.withdrawn
        ]
        inputs["provider"].choices = [(one.name, f"{one.name} ({one.model})") for one in endpoints()]


@agent_page("agent.edit")
def start(request: PageRequest, version: Version) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    form = DraftingForm(posted, PolicyPages(version), request.GET.getlist("clause"))
    if form.is_valid():
        with shown_on(form):
            started = start_drafting(version=version, user=request.user, **form.cleaned_data)
            return redirect(version.url("drafting", started.pk))
    earlier = version.draftings.defer("rulebook").order_by("-pk")[:20]
    context = {"form": form, "earlier": earlier, "rounds": MAX_ROUNDS}
    return render(request, "authoring/policy/drafting/start.html", context)


@agent_page()
def drafting(request: PageRequest, version: Version, drafting_id: int) -> HttpResponse:
    found = get_object_or_404(version.draftings.defer("rulebook"), pk=drafting_id)
    standing = Standing(found)
    clauses = [
        (clause, [_shown(standing, row) for row in standing.rows if row.clause_id == clause.pk])
        for clause in found.clauses.filter(done=True)
    ]
    context = {"drafting": found, "clauses": clauses, "editable": version.is_open and request.may["edit"]}
    return render(request, "authoring/policy/drafting/page.html", context)


def _shown(standing: Standing, row: ProposedEntry) -> dict[str, Any]:
    proposal, entry = standing.proposals[row], standing.accepted.get(row)
    below = next((one for one in standing.rows if (one.section, one.name) == ("rules", row.above)), None)
    return {
        "row": row,
        "title": standing.title(row),
        "data": {key: part for key, part in Proposal.of(row).data.items() if key != "cites"},
        "entry": entry,
        "runs": runs_an_action(proposal),
        "above": f"the proposed {standing.title(below)}" if below else row.above and f"rule {row.above}",
        "brings": [] if entry else [standing.title(other) for other in standing.needed_by(row)],
    }


@require_POST
@agent_page("agent.edit")
def cancel(request: PageRequest, version: Version, drafting_id: int) -> HttpResponse:
    get_object_or_404(version.draftings, pk=drafting_id).cancel(request.user.username)
    return redirect(version.url("drafting", drafting_id))


@require_POST
@agent_page("agent.edit")
def settle(request: PageRequest, version: Version, proposed_id: int) -> HttpResponse:
    proposal = get_object_or_404(ProposedEntry, pk=proposed_id, clause__drafting__version=version)
    page = version.url("drafting", proposal.clause.drafting_id)
    with flashed(request):
        if "dismiss" in request.POST:
            dismiss_proposal(proposal=proposal)
        elif "accept" in request.POST and (findings := accept_proposal(proposal=proposal, user=request.user)):
            messages.warning(
                request, "\n".join(["It is in the draft, which now has these findings:", *findings])
            )
            return redirect(page)
        return redirect(f"{page}#proposal-{proposal.pk}")
    return redirect(page)
