"""The reconciliation page: requests whose decision, grant and execution do not match up."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from more_itertools import chunked

from audit_app.display.labels import names_of
from audit_app.models import Event, RequestSummary
from audit_app.models.incidents import Gathered
from audit_app.search import exports
from audit_app.search.choices import FLAGS
from audit_app.search.descriptions import EXPORTED, Described, described
from audit_app.search.flags import Flag
from audit_app.search.pages import NumberedPage
from audit_app.search.periods import MomentField
from audit_app.search.terms import Requests
from audit_app.search.time_limit import TooSlow, time_limit

from .hints import why_refused
from .steps import Timeline, timelines_of

# The page's tabs, by the value of the `standing` parameter.
STANDINGS = {"open": "Needs a look", "in_flight": "In flight", "settled": "Settled"}
UNDER_WAY = ("ready", "granted", "running")
OVERDUE_MINUTES = 10
COLUMNS = ("request_id", "at", "agent", "version", "customer", "rule", "action", "status")
KINDS = {
    "no_execution": "Decided, but not run",
    "no_grant": "Reported without a grant",
    "no_report": "Granted, but no result",
    "contradiction": "Contradictory reports",
    "refused_report": "A refused report",
}


@dataclass(frozen=True)
class Mismatch:
    kind: str
    detail: str

    @property
    def label(self) -> str:
        return KINDS[self.kind]


_BY_STATUS = {
    "ready": Mismatch("no_execution", "it is cleared to run, but has not started"),
    "running": Mismatch("no_execution", "it was sent, and no response is on record"),
    "granted": Mismatch("no_report", "the caller has not reported the result"),
    "unknown": Mismatch("no_report", "the outcome is unknown until a report or a person settles it"),
}


def mismatches_in(timeline: Timeline) -> list[Mismatch]:
    return list(dict.fromkeys([*_in_the_reports(timeline), *_in_the_outcome(timeline)]))


def _in_the_reports(timeline: Timeline) -> Iterator[Mismatch]:
    refused = [report for report in timeline.of_kind("execution") if report.get("refused")]
    for report in refused:
        ungranted = report["refused"] in ("not_granted", "wrong_step") or report["status"] == "expired"
        yield Mismatch("no_grant" if ungranted else "contradiction", why_refused(report))
    if not refused and timeline.summary.flags & Flag.REPORT_REFUSED:
        yield Mismatch("refused_report", "the report's content is no longer in the record")


def _in_the_outcome(timeline: Timeline) -> Iterator[Mismatch]:
    status, flags = timeline.summary.status, timeline.summary.flags
    if status in _BY_STATUS:
        yield _BY_STATUS[status]
    elif flags & Flag.NOT_TAKEN_UP:
        yield Mismatch("no_execution", "it was cleared to run, but expired before it started")
    elif status == "expired" and flags & Flag.GRANT_RAN_OUT:
        yield Mismatch("no_report", "its grant expired, but the action has no effect")
    elif status in ("succeeded", "failed") and any(step.kind == "expiry" for step in timeline.steps):
        people = (report.get("settled_by") for report in timeline.of_kind("execution"))
        settler = next(filter(None, people), "a later result")
        yield Mismatch("no_report", f"its grant expired, and {settler} settled it as {status}")


def mismatched_requests(standing: str, rows: Requests, overdue_before: datetime) -> Requests:
    """Return the mismatched requests that belong on one tab. No request is on two.

    This selects by the index's statuses and flags. `mismatches_in` reads the details from the events.
    """
    # An observed call was not granted by any decision, and nobody is asked to settle it.
    rows, steps = rows.filter(observed=""), Event.objects.filter(request_id=OuterRef("pk"))
    investigated, refused = _in_a_closed_incident(), FLAGS["report_refused"][1]
    under_way, recent = Q(status__in=UNDER_WAY), Q(Exists(steps.filter(at__gte=overdue_before)))
    if standing == "in_flight":
        return rows.filter(under_way, recent, ~refused | investigated)

    never_ran = Q(status="expired") & FLAGS["not_taken_up"][1]
    if standing == "open":
        overdue = under_way & ~recent
        return _any_of(rows, Q(status="unknown"), overdue, never_ran & ~investigated, refused & ~investigated)

    ran_out = Q(status__in=("succeeded", "failed", "expired")) & FLAGS["grant_ran_out"][1]
    ended = _any_of(rows, ran_out, never_ran & investigated, refused & investigated)
    return ended.filter(~under_way, ~Q(status="unknown"), ~refused | investigated)


def _in_a_closed_incident() -> Q:
    """Match requests that are in a closed incident, and have had no event since it was closed."""
    since = Event.objects.filter(request_id=OuterRef("request_id"), at__gt=OuterRef("incident__closed_at"))
    closed = Gathered.objects.filter(request=OuterRef("pk"), incident__closed_at__isnull=False)
    return Q(Exists(closed.filter(~Exists(since))))


def _any_of(rows: Requests, *conditions: Q) -> Requests:
    """Combine conditions as a UNION, so that each uses its own index. With OR, the whole table is scanned."""
    first, *others = (rows.filter(condition).values("pk") for condition in conditions)
    return RequestSummary.objects.filter(pk__in=first.union(*others, all=True))


class ReconciliationForm(forms.Form):
    agent = forms.ChoiceField(required=False)
    since = MomentField(label="From")
    until = MomentField(label="Until", is_end=True)
    minutes = forms.IntegerField(
        label="Overdue after (minutes)",
        min_value=0,
        max_value=10**6,
        required=False,
        widget=forms.NumberInput({"placeholder": OVERDUE_MINUTES}),
    )
    standing = forms.ChoiceField(choices=STANDINGS, required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, user: Any) -> None:
        super().__init__(data)
        self.agents = user.agents_with("agent.view")
        field: Any = self.fields["agent"]
        field.choices = [("", "Any"), *names_of(self.agents).items()]

    @property
    def chosen(self) -> str:
        return str(self.cleaned_data.get("standing") or "open")

    @cached_property
    def overdue_before(self) -> datetime:
        minutes = self.cleaned_data.get("minutes")
        return timezone.now() - timedelta(minutes=OVERDUE_MINUTES if minutes is None else minutes)

    def rows(self) -> Requests:
        if not self.is_valid():
            return RequestSummary.objects.none()
        data = self.cleaned_data
        limits = {"agent": data["agent"], "at__gte": data["since"], "at__lt": data["until"]}
        rows = RequestSummary.objects.filter(agent__in=self.agents, **{k: v for k, v in limits.items() if v})
        return mismatched_requests(self.chosen, rows, self.overdue_before).order_by("-at", "-pk")


def page(request: HttpRequest) -> HttpResponse:
    form = ReconciliationForm(request.GET, request.user)
    context: dict[str, Any] = {"form": form, "standings": STANDINGS, "under_way": UNDER_WAY}
    try:
        with time_limit():
            context["page"] = shown = NumberedPage.of(form.rows(), request.GET)
        context["lines"] = [(line, timeline, mismatches_in(timeline)) for line, timeline in _read(shown.rows)]
    except TooSlow as error:
        context["problem"] = str(error)
    return render(request, "audit/timeline/reconciliation.html", context)


def export(request: HttpRequest, ending: str) -> HttpResponseBase:
    form = ReconciliationForm(request.GET, request.user)
    if not form.is_valid():
        context = {"form": form, "standings": STANDINGS}
        return render(request, "audit/timeline/reconciliation.html", context, status=400)
    columns = (*COLUMNS, "standing", "mismatch", "detail", *EXPORTED)
    return exports.export("reconciliation", ending, columns, _lines(form.rows(), form.chosen))


def _lines(rows: Requests, standing: str) -> Iterator[list[Any]]:
    for batch in chunked(rows.iterator(), 100):
        for line, timeline in _read(batch):
            cells = [*(getattr(line.row, column) for column in COLUMNS), standing]
            yield from ([*cells, *astuple(one), *line.exported()] for one in mismatches_in(timeline))


def _read(rows: list[RequestSummary]) -> Iterator[tuple[Described, Timeline]]:
    return zip(described(rows), timelines_of(rows), strict=True)
