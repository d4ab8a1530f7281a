"""A conversation, as the steps of its requests in the order in which they happened."""

from dataclasses import dataclass

from django.db.models import Q

from audit_app.models import RequestSummary
from audit_app.search.terms import having

from .steps import Timeline, TimelineEntry, timelines_of

REACH = 50


@dataclass(frozen=True)
class Transcript:
    """`earlier` and `later` are the nearest requests that were left out."""

    timelines: list[Timeline]
    earlier: RequestSummary | None
    later: RequestSummary | None

    @property
    def lines(self) -> list[tuple[Timeline, TimelineEntry | None]]:
        """None stands for a decision that is missing."""
        lines: list[tuple[Timeline, TimelineEntry | None]] = [
            (one, None) for one in self.timelines if not one.decision
        ]
        lines += [(one, step) for one in self.timelines for step in one.steps if not _is_routine(step)]
        return sorted(lines, key=lambda line: (line[1] or line[0].summary).at)


def _is_routine(step: TimelineEntry) -> bool:
    return "call" in step.data or (step.kind == "release" and step.data.get("result") == "granted")


def transcript_around(summary: RequestSummary) -> Transcript:
    """A request whose conversation's id was erased stands alone."""
    rows = RequestSummary.objects.filter(agent=summary.agent).exclude(pk=summary.pk)
    others = having(rows, "conversation", summary.conversation) if summary.conversation else rows.none()
    is_earlier = Q(at__lt=summary.at) | Q(at=summary.at, pk__lt=summary.pk)
    before = list(others.filter(is_earlier).order_by("-at", "-pk")[: REACH + 1])
    after = list(others.exclude(is_earlier).order_by("at", "pk")[: REACH + 1])
    shown = [*reversed(before[:REACH]), summary, *after[:REACH]]
    return Transcript(timelines_of(shown), next(iter(before[REACH:]), None), next(iter(after[REACH:]), None))
