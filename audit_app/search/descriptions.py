"""Requests as lists show them: in their own version's labels, and with what each was about.

What a request was about is read from its decision's event each time. So it is masked as the record is, and
no copy of it is left for an erasure to find.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from more_itertools import chunked

from audit_app.display.filters import plain
from audit_app.display.labels import Labels, labels_for
from audit_app.models import Event, RequestSummary
from audit_app.recording.masks import MASKED
from audit_app.sealing.rows import read_steps

BATCH = 200
MOST_VALUES = 2
# Where a rulebook does not say which fields identify, a text longer than this is taken for prose.
LONGEST_GUESS = 40
EXPORTED = ("about", "about_values", "rule_name", "action_name")


@dataclass(frozen=True)
class Described:
    """`decision` is the content of the request's decision, or empty if that is erased or not intact."""

    row: RequestSummary
    labels: Labels
    decision: Mapping[str, Any]

    @property
    def about(self) -> dict[str, Any]:
        """The values that say what the request was about, by field."""
        decision = self.decision
        given = _values(_values(decision.get("proposed")).get("arguments")) | _values(
            decision.get("entities")
        )
        known = _values(decision.get("facts")) | given
        # The customer has a column of their own.
        names = [name for name in known if known[name] != self.row.customer]
        found = [(name, known[name]) for name in self.labels.identifying if name in names]
        if not found:
            guesses = sorted(((name, given[name]) for name in given if name in names), key=_least_telling)
            found = [(name, value) for name, value in guesses if _could_identify(name, value)]
        return dict(found[:MOST_VALUES])

    @property
    def rule(self) -> str:
        return self.labels.of_rule(self.row.rule)

    @property
    def action(self) -> str:
        return self.labels.actions.get(self.row.action, self.row.action)

    @property
    def intent(self) -> str:
        return self.labels.intents.get(self.row.intent, self.row.intent)

    def exported(self) -> list[Any]:
        """The cells of the `EXPORTED` columns."""
        about = self.about
        first = next(map(plain, about.values()), "")
        return [first, about, self.labels.rules.get(self.row.rule, ""), self.action]


def described(rows: Iterable[RequestSummary]) -> Iterator[Described]:
    for batch in chunked(rows, BATCH):
        labels = labels_for([(row.agent, row.version) for row in batch])
        kept = [row.pk for row in batch if not row.erased]
        events = Event.objects.filter(request_id__in=kept, kind=Event.Kind.DECISION).exclude(salt="")
        decisions = {event.request_id: _content(event) for event in read_steps(events)}
        for row in batch:
            yield Described(row, labels[row.agent, row.version], decisions.get(row.pk, {}))


def _content(event: Event) -> dict[str, Any]:
    try:
        return {} if event.was_edited else event.data
    except (ValueError, TypeError):
        return {}


def _values(part: Any) -> dict[str, Any]:
    items = part.items() if isinstance(part, dict) else ()
    return {name: value for name, value in items if value not in (None, "", [])}


def _least_telling(pair: tuple[str, Any]) -> tuple[bool, bool]:
    name, value = pair
    return not name.lower().endswith("id"), bool(MASKED.search(str(value)))


def _could_identify(name: str, value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_GUESS
    return type(value) is int and name.lower().endswith("id")
