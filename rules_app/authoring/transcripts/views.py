"""The pages of transcripts: the sets, one set's results, one conversation, and the review page's part."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from audit_app.display.plurals import counted
from rules_app import engine
from rules_app.errors import Refused, flashed, shown_on
from rules_app.gate.transcripts.replay import VERDICTS, ReplayedCall
from rules_app.models import CallVerdict, UploadedTranscript, Version
from rules_app.store.access import PageRequest, agent_page, button, paginate, require
from rules_app.store.versions import Data, behaviour_of, rulebook_of

from .dialogue import Dialogue, masked_id
from .filters import Filters
from .replays import replays_for, start_replays
from .results import Totals, add_changes, changed_calls, rule_label, standings, tool_label
from .scenarios import save_call
from .sets import MAX_NAME, delete_set, transcript_of, upload_set

PAGE_SIZE = 20
_ORDER: dict[str, int] = {verdict: place for place, verdict in enumerate(VERDICTS)}


class UploadForm(forms.Form):
    file = forms.FileField(
        help_text="JSON Lines: one conversation on each line, with its id and its messages as OpenAI or "
        "Anthropic write them, tool calls included. Your engineers can export it."
    )
    name = forms.CharField(max_length=MAX_NAME, required=False, help_text="By default, the file's name.")
    skip_bad_lines = forms.BooleanField(label="Leave out lines that cannot be read", required=False)


@agent_page()
def sets(request: PageRequest, version: Version) -> HttpResponse:
    form = UploadForm()
    if request.method == "POST":
        require(request, "agent.read_live_state")
        form = UploadForm(request.POST, request.FILES)
    if form.is_valid():
        with shown_on(form):
            return _upload(request, version, **form.cleaned_data)
    listed = standings(_sets_of(request), version, None)
    calls = CallVerdict.objects.filter(replay__in=[one.now for one in listed if one.has_results])
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for set_id, verdict, count in calls.values_list("replay__set", "verdict").annotate(Count("pk")):
        counts[set_id][verdict] = count
    rows = [(one, sorted(counts[one.set.pk].items(), key=lambda pair: _ORDER[pair[0]])) for one in listed]
    return render(request, "authoring/transcripts/sets.html", {"form": form, "rows": rows})


def _upload(
    request: PageRequest, version: Version, file: Any, name: str, skip_bad_lines: bool
) -> HttpResponse:
    actor, name = request.user.username, name or PurePosixPath(file.name).stem
    kept, bad = upload_set(
        agent=request.agent, actor=actor, name=name, file=file.file, skip_bad_lines=skip_bad_lines
    )
    if bad:
        left_out = Refused(f"Left out {counted(len(bad), 'line')}.", tuple(bad))
        messages.warning(request, "\n".join(left_out.lines))
    start_replays(transcripts=kept, versions=_both(request, request.POST), actor=actor)
    return redirect(version.url("transcript-set", kept.pk))


@agent_page()
def one_set(request: PageRequest, version: Version, set_id: int) -> HttpResponse:
    found, against = get_object_or_404(_sets_of(request), pk=set_id), _against(request, request.GET)
    (standing,) = standings([found], version, against)
    context: Data = {"standing": standing, "against": against}
    if request.htmx:
        if not standing.is_running:
            return HttpResponseClientRefresh()
        return render(request, "authoring/transcripts/progress.html", context)
    rulebook, filters = rulebook_of(version), Filters(request.GET)
    rows, calls = found.transcripts.order_by("line"), CallVerdict.objects.none()
    if standing.has_results:
        calls = CallVerdict.objects.filter(replay=standing.now)
        context["totals"] = Totals.of(filters.for_totals(calls), rulebook)
        context["chips"] = filters.chips(rulebook)
        if against:
            add_changes([standing], version, against)
        if filters.compares:
            calls = changed_calls([standing] if standing.is_compared else [])
        calls = filters.apply(calls)
        rows = rows.filter(pk__in=calls.values("transcript")) if filters else rows
    page = paginate(request, rows, PAGE_SIZE)
    by_transcript = defaultdict(list)
    for call in calls.filter(transcript__in=list(page)).order_by("number"):
        labels = {"label": tool_label(rulebook, call.tool), "rule": rule_label(rulebook, call.rule)}
        if filters or call.effect or call.verdict != "allowed":
            by_transcript[call.transcript_id].append(labels | {"call": call})
    guarding = [rulebook, *_guarding(request)]
    context |= {
        "page": page,
        "filters": filters,
        "rows": [(row.line, masked_id(transcript_of(row), guarding), by_transcript[row.pk]) for row in page],
        "others": request.agent.versions.exclude(pk=version.pk).order_by("-number"),
        "is_outdated": not standing.now and found.replays.filter(version=version).exists(),
    }
    return render(request, "authoring/transcripts/set.html", context)


@agent_page()
def changes(request: PageRequest, version: Version) -> HttpResponse:
    """The review page's part: how the verdicts on every set differ from those of the live version."""
    against = _against(request, request.GET)
    listed = standings(_sets_of(request), version, against) if against else []
    if against:
        add_changes(listed, version, against)
    context = {
        "standings": listed,
        "against": against,
        "is_running": any(one.is_running for one in listed),
        "is_whole": all(one.is_compared for one in listed),
    }
    return render(request, "authoring/transcripts/review.html", context)


@require_POST
@agent_page("agent.investigate")
def steer(request: PageRequest, version: Version, set_id: int | None = None) -> HttpResponse:
    """Starts or cancels the replays of one set or, from the review page, of them all."""
    every = request.agent.transcript_sets.order_by("pk")
    chosen = list(every) if set_id is None else [get_object_or_404(every, pk=set_id)]
    versions, actor = _both(request, request.GET), request.user.username
    if "cancel" in request.POST:
        for work in replays_for(versions).filter(set__in=chosen):
            work.cancel(actor)
    else:
        for one in chosen:
            start_replays(transcripts=one, versions=versions, actor=actor, again="again" in request.POST)
    if set_id is None:
        return redirect(version.url("review") + "#transcripts")
    return redirect(_with_query(version.url("transcript-set", set_id), request))


@button("agent.read_live_state", back="transcripts")
def delete(request: PageRequest, version: Version, set_id: int) -> str:
    found = get_object_or_404(request.agent.transcript_sets, pk=set_id)
    delete_set(transcripts=found, actor=request.user.username)
    return f"Deleted the transcripts “{found}”."


@agent_page()
def conversation(request: PageRequest, version: Version, set_id: int, line: int) -> HttpResponse:
    """One conversation or, with `?table=`, the whole lit table of one of its calls."""
    row, against = _row(request, set_id, line), _against(request, request.GET)
    other = rulebook_of(against) if against else None
    dialogue = Dialogue(transcript_of(row), rulebook_of(version), other, _guarding(request))
    if "table" in request.GET:
        grid = dialogue.grid(_call(dialogue, request.GET["table"]))
        if grid is None:
            raise Http404
        return render(request, "authoring/grid/lit.html", {"grid": grid})
    context = {"row": row, "dialogue": dialogue, "against": against, "behaviour": behaviour_of(version)}
    return render(request, "authoring/transcripts/conversation.html", context)


@require_POST
@agent_page("agent.edit")
def save_as_scenario(request: PageRequest, version: Version, set_id: int, line: int) -> HttpResponse:
    row = _row(request, set_id, line)
    with flashed(request):
        if request.POST.get("behaviour") != behaviour_of(version):
            raise Refused("The draft has changed since you opened this page. Read the call's verdict again.")
        dialogue = Dialogue(transcript_of(row), rulebook_of(version), guarding=_guarding(request))
        call = _call(dialogue, request.POST.get("call", ""))
        draft, name = save_call(call=call, mask=dialogue.mask, version=version, user=request.user)
        where = "this draft" if draft == version else f"a new draft, {draft}, which is now shown"
        messages.success(request, f"Saved the scenario “{name}” in {where}.")
        version = draft
    return redirect(_with_query(version.url("transcript", set_id, line), request))


def _sets_of(request: PageRequest) -> Any:
    return request.agent.transcript_sets.annotate(size=Count("transcripts")).order_by("-pk")


def _row(request: PageRequest, set_id: int, line: int) -> UploadedTranscript:
    found = get_object_or_404(request.agent.transcript_sets, pk=set_id)
    return get_object_or_404(found.transcripts, line=line)


def _call(dialogue: Dialogue, number: str) -> ReplayedCall:
    call = {str(n): call for n, call in enumerate(dialogue.replayed, 1)}.get(number)
    if call is None:
        raise Http404
    return call


def _against(request: PageRequest, query: QueryDict) -> Version | None:
    """The version to compare with: the one named, or else the one that the review page compares with."""
    version, number = request.version, query.get("against", "")
    if not number:
        return version.base if version.is_live else request.agent.live
    if not (number.isascii() and number.isdigit() and len(number) < 10):
        raise Http404
    return get_object_or_404(request.agent.versions, number=int(number))


def _both(request: PageRequest, query: QueryDict) -> list[Version]:
    return [one for one in (request.version, _against(request, query)) if one]


def _guarding(request: PageRequest) -> list[engine.Rulebook]:
    """What the live version marks as sensitive stays masked under any other."""
    live = request.agent.live
    return [rulebook_of(live)] if live and live != request.version else []


def _with_query(url: str, request: PageRequest) -> str:
    return f"{url}?{request.GET.urlencode()}" if request.GET else url
