"""Reading requests' events back as timelines. Any event may be erased, unreadable or missing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any

from audit_app.display.labels import Labels, labels_for
from audit_app.models import Event, RequestSummary
from audit_app.sealing.rows import read_entries
from audit_app.sealing.statements import Entry

_PAST_APPROVAL = {"ready", "granted", "running", "succeeded", "failed", "unknown", "stale"}
_TITLES = {"release": "Second check", "attempt": "Call", "execution": "Outcome", "expiry": "Expired"}


@dataclass
class TimelineEntry:
    """One event of a timeline. `data` is empty if its content is erased or unreadable."""

    event: Event
    data: dict[str, Any]
    erased_by: int | None = None
    erasure: "TimelineEntry | None" = None
    new_reply: str = ""
    labels: Labels = field(default_factory=Labels)

    @classmethod
    def of(cls, event: Event) -> "TimelineEntry":
        if event.was_edited:
            return cls(event, {})
        return cls(event, {} if event.erased_by else event.data, event.erased_by)

    @property
    def kind(self) -> str:
        return self.event.kind

    @property
    def title(self) -> str:
        return _TITLES.get(self.kind, self.kind.replace("_", " ").capitalize())

    @property
    def at(self) -> datetime:
        return self.event.at

    @property
    def intent(self) -> str:
        name = str(self.data.get("intent") or "")
        return self.labels.intents.get(name, name)

    @property
    def templates(self) -> list[str]:
        """The templates to try for the full entry. A new kind of event needs only one with its name."""
        name = self.kind if self.data else "erased" if self.erased_by else "unreadable"
        return [f"audit/timeline/steps/{name}.html", "audit/timeline/steps/other.html"]

    @property
    def sentences(self) -> list[str]:
        """The templates to try for the entry's one-line form."""
        return [f"audit/timeline/sentences/{self.kind}.html", "audit/timeline/sentences/other.html"]

    @property
    def only_shown(self) -> dict[str, Any]:
        sent = self.data.get("params") or {}
        return {name: value for name, value in (self.data.get("shown") or {}).items() if name not in sent}

    @property
    def named_values(self) -> list[tuple[str, Any, str]]:
        """Each field and value of a confirmed call, with the question's words for it."""
        named = self.data.get("named") or {}
        return [(name, value, words) for name, mentions in named.items() for value, words in mentions]

    @property
    def arrived(self) -> datetime:
        return self.at - timedelta(milliseconds=self.data.get("total_milliseconds", 0))

    @property
    def table_milliseconds(self) -> int:
        return max(0, int(self.data.get("milliseconds", 0) - self.data.get("lookup_milliseconds", 0)))

    @property
    def model_milliseconds(self) -> int:
        return self._sum_of("milliseconds")

    @property
    def tokens(self) -> int:
        return self._sum_of("input_tokens", "output_tokens", "reasoning_tokens")

    def _sum_of(self, *figures: str) -> int:
        return sum(call.get(name) or 0 for call in self.data.get("model_calls", ()) for name in figures)


@dataclass(frozen=True)
class Timeline:
    summary: RequestSummary
    steps: list[TimelineEntry]

    @property
    def decision(self) -> TimelineEntry | None:
        return next((step for step in self.steps if step.kind == Event.Kind.DECISION), None)

    @property
    def later(self) -> list[TimelineEntry]:
        decision = self.decision
        return [step for step in self.steps if step is not decision]

    @property
    def tokens(self) -> int:
        return sum(step.tokens for step in self.steps)

    def of_kind(self, kind: str) -> list[dict[str, Any]]:
        """Return the content of the readable steps of one kind."""
        return [step.data for step in self.steps if step.kind == kind and step.data]

    @property
    def missing(self) -> list[str]:
        """The events that the others imply, but that are absent. Only the seals show other losses."""
        return list(self._missing())

    def _missing(self) -> Iterator[str]:
        kinds, status = [step.kind for step in self.steps], self.summary.status
        if "decision" not in kinds:
            yield "the decision"
        requires = (
            self.decision.data.get("requires", ()) if self.decision and not self.summary.observed else ()
        )
        if status in _PAST_APPROVAL:
            yield from (f"the {kind}" for kind in requires if kind not in kinds)
        if requires and status in _PAST_APPROVAL - {"ready"} and "release" not in kinds:
            yield "the second check"
        attempts = max((report.get("attempt", 0) for report in self.of_kind("execution")), default=0)
        if attempts > kinds.count("attempt"):
            yield "an attempt"
        last = self.steps[-1].data.get("status", status) if self.steps else status
        unreported = status in ("succeeded", "failed") and "execution" not in kinds
        if unreported or last not in (status, "checking"):
            yield "the last step"


def timelines_of(summaries: Sequence[RequestSummary]) -> list[Timeline]:
    """Return the timeline of each request, in four queries at most."""
    steps, labels = defaultdict(list), labels_for([(summary.agent, summary.version) for summary in summaries])
    by_id = {str(summary.pk): summary for summary in summaries}
    for entry in read_entries(Event.objects.filter(request_id__in=by_id)):
        summary = by_id[str(entry.request_id)]
        steps[summary.pk].append(step := _step(entry, summary))
        step.labels = labels[summary.agent, summary.version]
    erased = [step for entries in steps.values() for step in entries if step.erased_by]
    erasures = Event.objects.filter(kind=Event.Kind.ERASURE).in_bulk({step.erased_by for step in erased})
    read = {pk: TimelineEntry.of(event) for pk, event in erasures.items()}
    for step in erased:
        step.erasure = read.get(step.erased_by)
    for entries in steps.values():
        _mark_new_replies(entries)
    return [Timeline(summary, steps[summary.pk]) for summary in summaries]


def _step(entry: Entry, summary: RequestSummary) -> TimelineEntry:
    """Build an entry. An event with an invalid time is shown as unreadable, at the time of its request."""
    event = Event(**asdict(entry) | {"at": summary.at, "request_id": summary.pk})
    try:
        at = datetime.fromisoformat(entry.at)
    except ValueError:
        return TimelineEntry(event, {})
    event.at = at
    return TimelineEntry.of(event)


def _mark_new_replies(steps: list[TimelineEntry]) -> None:
    """Set `new_reply` on the steps at which the customer was sent something.

    Every event repeats the current reply. A reply that the next event reworded was never sent. `told` holds
    what a customer was told about a request that did not change.
    """
    before = ""
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        reply, reworded = step.data.get("reply", before), following and following.kind == "reply"
        is_new = reply != before or step.kind in ("confirmation", "reply")
        if is_new and step.data and not reworded and step.kind != "expiry":
            step.new_reply = step.data.get("told", reply)
        before = reply
