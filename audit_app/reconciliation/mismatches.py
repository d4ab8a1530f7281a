"""What it is that does not join, in one request's steps."""

from collections.abc import Iterator
from typing import NamedTuple

from audit_app.search.flags import Flag
from audit_app.timeline.hints import why_refused
from audit_app.timeline.steps import Timeline

KINDS = {
    "no_execution": "Decided, with no execution",
    "no_grant": "Reported, with no grant",
    "no_report": "Granted, with no result",
    "contradiction": "Reports that contradict",
    "refused_report": "A refused report",
}


class Mismatch(NamedTuple):
    kind: str
    detail: str

    @property
    def label(self) -> str:
        return KINDS[self.kind]


_BY_STATUS = {
    "ready": Mismatch("no_execution", "it is cleared to run, and has not been taken up"),
    "running": Mismatch("no_execution", "it was sent, and no response is on record"),
    "granted": Mismatch("no_report", "the caller has not reported what came of it"),
    "unknown": Mismatch("no_report", "nobody knows whether it ran, until a report or a person settles it"),
}


def mismatches_in(timeline: Timeline) -> list[Mismatch]:
    return list(dict.fromkeys([*_in_the_reports(timeline), *_in_the_outcome(timeline)]))


def _in_the_reports(timeline: Timeline) -> Iterator[Mismatch]:
    refused = [report for report in timeline.of_kind("execution") if report.get("refused")]
    for report in refused:
        ungranted = report["refused"] in ("not_granted", "wrong_step") or report["status"] == "expired"
        yield Mismatch("no_grant" if ungranted else "contradiction", why_refused(report))
    if not refused and timeline.summary.flags & Flag.REPORT_REFUSED:
        yield Mismatch("refused_report", "what it said is no longer in the record")


def _in_the_outcome(timeline: Timeline) -> Iterator[Mismatch]:
    status, flags = timeline.summary.status, timeline.summary.flags
    if status in _BY_STATUS:
        yield _BY_STATUS[status]
    elif flags & Flag.NOT_TAKEN_UP:
        yield Mismatch("no_execution", "it was cleared to run, but its time ran out, so it never will")
    elif status == "expired" and flags & Flag.GRANT_RAN_OUT:
        yield Mismatch("no_report", "its grant ran out, but the action has no effect")
    elif status in ("succeeded", "failed") and any(step.kind == "expiry" for step in timeline.steps):
        person = next(filter(None, (one.get("settled_by") for one in timeline.of_kind("execution"))), None)
        yield Mismatch(
            "no_report", f"its grant ran out, and {person or 'a later result'} settled it as {status}"
        )
