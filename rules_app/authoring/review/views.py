"""The review page and its buttons, and restoring an earlier version."""

from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from audit_app.models import RequestSummary
from rules_app import engine
from rules_app.authoring.grid.compared import compared_grid
from rules_app.authoring.versions.differences import edits_beside_the_grid, moved_rules
from rules_app.authoring.versions.drafts import blank_rulebook
from rules_app.errors import Refused, flashed
from rules_app.gate.versions.shadow import is_outdated
from rules_app.integrations.connections.services import connections_for, connections_named, posts_refused
from rules_app.models import Version
from rules_app.store.access import PageRequest, agent_page, button
from rules_app.store.versions import analysis_of, rulebook_of

from . import services
from .publication import publish_version, restore_version
from .readiness import shadow_standing
from .summary import clauses_to_check

MAX_TEXT = 5000


class TextForm(forms.Form):
    text = forms.CharField(max_length=MAX_TEXT, required=False)
    rule = forms.CharField(max_length=100, required=False)


@agent_page()
def review(request: PageRequest, version: Version) -> HttpResponse:
    return _page(request, version)


def _page(request: PageRequest, version: Version) -> HttpResponse:
    """Compare the version with the live one. The live version itself is compared with its base."""
    against = version.base if version.is_live else request.agent.live
    old, new = rulebook_of(against) if against else blank_rulebook(), rulebook_of(version)
    comments, edits = (
        version.comments.order_by("rule", "at"),
        edits_beside_the_grid(old.document, new.document),
    )
    grid = compared_grid(old, new, moved_rules(old.document, new.document))
    context = {
        "against": against,
        "can_backtest": bool(against) or RequestSummary.objects.filter(agent=request.agent.slug).exists(),
        "diff": engine.diff(old, new),
        "grid": grid,
        "cited": clauses_to_check(old, new, grid) if against else [],
        "edits": edits,
        "analysis": analysis_of(version),
        "unconnected": sorted(connections_named(new.catalog) - connections_for(request.agent).keys()),
        "posts_refused": posts_refused(request.agent, new.catalog),
        "threads": [(rule, list(thread)) for rule, thread in groupby(comments, lambda comment: comment.rule)],
        "editors": sorted(version.editors.values_list("username", flat=True)),
        "shadow": shadow_standing(version),
        "shadowing": version.is_shadow and request.agent.shadow and not is_outdated(request.agent.shadow),
        "editable": version.is_open and request.may["edit"],
    }
    return render(request, "authoring/review/review.html", context)


@button("agent.edit", back="review")
def submit(request: PageRequest, version: Version) -> str:
    services.submit(version=version, user=request.user, note=_posted_text(request)["text"])
    return "Sent for review. Reviewers will see it on their home pages."


@button("agent.review", back="review")
def approve(request: PageRequest, version: Version) -> str:
    services.approve(version=version, user=request.user, revision=request.POST.get("revision", ""))
    return f"You approved {version}."


@button("agent.review", back="review")
def send_back(request: PageRequest, version: Version) -> str:
    services.send_back(version=version, user=request.user, reason=_posted_text(request)["text"])
    return f"You sent {version} back."


@button("agent.publish", back="review")
def publish(request: PageRequest, version: Version) -> str:
    publish_version(version=version, actor=request.user.username, revision=request.POST.get("revision", ""))
    return f"Version {version.number} is live."


@require_POST
@agent_page("agent.comment")
def comment(request: PageRequest, version: Version) -> HttpResponse:
    with flashed(request):
        posted = _posted_text(request)
        if not posted["text"]:
            raise Refused("The comment is empty.")
        services.comment(version=version, user=request.user, **posted)
        return redirect(version.url("review") + "#comments")
    return _page(request, version)


def _posted_text(request: PageRequest) -> dict[str, Any]:
    form = TextForm(request.POST)
    if not form.is_valid():
        raise Refused(f"Write plain text of at most {MAX_TEXT:,} characters.")
    return form.cleaned_data


@require_POST
@agent_page("agent.restore")
def restore(request: PageRequest, version: Version) -> HttpResponse:
    with flashed(request):
        restore_version(version=version, actor=request.user.username, replacing=request.POST.get("live", ""))
        messages.success(request, f"Version {version.number} is live again.")
    return redirect("agent", request.agent.slug)
