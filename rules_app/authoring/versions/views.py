"""The pages that copy, download and discard a version, and bring it up to date."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from rules_app import engine, formats
from rules_app.errors import flashed
from rules_app.models import Version
from rules_app.store.access import PageRequest, agent_page, require

from .downloads import export_version
from .drafts import copy_version, discard_draft
from .merges import bring_up_to_date, merge_with_live


@agent_page()
def banner(request: PageRequest, version: Version) -> HttpResponse:
    return render(request, "authoring/versions/banner.html")


@agent_page()
def download(request: PageRequest, version: Version, ending: str) -> HttpResponse:
    """Send the version as a file. With `?ask`, first show a page if the format would lose something."""
    if ending not in formats.FORMATS:
        raise Http404
    name, kind = f"{request.agent.slug}-v{version.number}.{ending}", formats.FORMATS[ending]
    try:
        exported = export_version(version, ending, request.user)
    except engine.InvalidRulebook as error:
        context = {"format": kind, "problems": error.problems}
        return render(request, "authoring/versions/download.html", context, status=422)
    if exported.notes and "ask" in request.GET:
        return render(request, "authoring/versions/download.html", {"format": kind, "notes": exported.notes})
    response = HttpResponse(exported.content, kind.media_type)
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


@require_POST
@agent_page("agent.edit")
def copy(request: PageRequest, version: Version) -> HttpResponse:
    return redirect(copy_version(source=version, user=request.user))


@require_POST
@agent_page("agent.edit")
def discard(request: PageRequest, version: Version) -> HttpResponse:
    with flashed(request):
        discard_draft(version=version, user=request.user)
        messages.success(request, f"Discarded {version}. It can still be read and copied.")
    return redirect("agent", request.agent.slug)


@agent_page()
def update(request: PageRequest, version: Version) -> HttpResponse:
    choices = {key: str(value) for key, value in request.POST.items()}
    if request.method == "POST":
        require(request, "agent.edit")
        with flashed(request):
            notes = bring_up_to_date(
                version=version,
                user=request.user,
                revision=request.POST.get("revision", ""),
                live=request.POST.get("live", ""),
                choices=choices,
            )
            messages.success(request, " ".join(["The draft is up to date.", *notes]))
        version.refresh_from_db()
    if not version.is_behind:
        return redirect(version.url("review"))
    return render(request, "authoring/versions/update.html", {"merge": merge_with_live(version, choices)})
