"""The pages of one request and of one conversation."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from more_itertools import nth

from audit_app.incidents.forms import GatherForm
from audit_app.models import RequestSummary
from audit_app.search.descriptions import described
from audit_app.search.terms import having
from audit_app.search.views import visible_request

from .hints import hint_for
from .steps import Timeline, TimelineEntry, timelines_of

REQUESTS_EACH_SIDE = 50


@dataclass(frozen=True)
class Transcript:
    """A conversation as its requests' steps. `earlier` and `later` are the nearest requests left out."""

    timelines: list[Timeline]
    earlier: RequestSummary | None
    later: RequestSummary | None

    @property
    def lines(self) -> list[tuple[Timeline, TimelineEntry | None]]:
        """The steps in time order. None stands for a missing decision."""
        lines: list[tuple[Timeline, TimelineEntry | None]] = []
        lines += [(timeline, None) for timeline in self.timelines if not timeline.decision]
        for timeline in self.timelines:
            lines += [(timeline, step) for step in timeline.steps if not _is_routine(step)]
        return sorted(lines, key=lambda line: (line[1] or line[0].summary).at)


def _is_routine(step: TimelineEntry) -> bool:
    return "call" in step.data or (step.kind == "release" and step.data.get("result") == "granted")


def transcript_around(summary: RequestSummary) -> Transcript:
    """Return the conversation around a request, or the request alone if its conversation id was erased."""
    rows = RequestSummary.objects.filter(agent=summary.agent).exclude(pk=summary.pk)
    others = having(rows, "conversation", summary.conversation) if summary.conversation else rows.none()
    is_earlier = Q(at__lt=summary.at) | Q(at=summary.at, pk__lt=summary.pk)
    before = list(others.filter(is_earlier).order_by("-at", "-pk")[: REQUESTS_EACH_SIDE + 1])
    after = list(others.exclude(is_earlier).order_by("at", "pk")[: REQUESTS_EACH_SIDE + 1])
    shown = [*reversed(before[:REQUESTS_EACH_SIDE]), summary, *after[:REQUESTS_EACH_SIDE]]
    return Transcript(timelines_of(shown), nth(before, REQUESTS_EACH_SIDE), nth(after, REQUESTS_EACH_SIDE))


def request_page(request: HttpRequest, request_id: UUID) -> HttpResponse:
    summary = visible_request(request, request_id)
    (timeline,) = timelines_of([summary])
    context = {
        "summary": summary,
        "line": next(described([summary])),
        "timeline": timeline,
        "hint": hint_for(timeline),
        "incidents": summary.incidents.order_by("-pk"),
        "form": GatherForm(summary.agent, initial={"request": summary.pk}),
    }
    return render(request, "audit/timeline/request.html", context)


def conversation_page(request: HttpRequest, request_id: UUID) -> HttpResponse:
    summary = visible_request(request, request_id)
    context = {"summary": summary, "transcript": transcript_around(summary)}
    return render(request, "audit/timeline/conversation.html", context)
