"""An evaluation's figures, and adding a misunderstood message to its intent's examples."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from rules_app.authoring.editor.entries import save_entry
from rules_app.errors import Refused
from rules_app.models import EvaluatedMessage, Evaluation, Version

ACCURACY_TARGET = 90
STRUCTURE_TARGET = 98


@dataclass(frozen=True)
class Gauge:
    """A share, `count` of `total`, and the percentage `line` that it should reach."""

    title: str
    count: int
    total: int
    line: int

    @property
    def percent(self) -> float:
        """Rounded down, so that 89.96 is never shown as having reached 90."""
        return 1000 * self.count // self.total / 10 if self.total else 0

    @property
    def met(self) -> bool:
        return self.percent >= self.line


def with_figures(evaluations: QuerySet[Evaluation]) -> QuerySet[Any]:
    tokens = {kind: Sum(f"messages__{kind}_tokens") for kind in ("input", "output", "reasoning")}
    right = Count("messages", filter=Q(messages__right=True))
    well_formed = Count("messages", filter=Q(messages__well_formed=True))
    return evaluations.defer("rulebook").annotate(right=right, well_formed=well_formed, **tokens)


def gauges(figures: Any) -> list[Gauge]:
    return [
        Gauge("Intent accuracy", figures.right, figures.done, ACCURACY_TARGET),
        Gauge("Valid structure at the first try", figures.well_formed, figures.done, STRUCTURE_TARGET),
    ]


def misses(evaluation: Evaluation) -> QuerySet[EvaluatedMessage]:
    return evaluation.messages.filter(done=True, right=False).order_by("pk")


def confusions(evaluation: Evaluation) -> list[Any]:
    """The 30 commonest pairs of the expected intent and the one that was understood."""
    pairs = misses(evaluation).order_by().values("expected", "understood").annotate(count=Count("pk"))
    return list(pairs.order_by("-count", "expected", "understood")[:30])


def add_example(*, version: Version, user: Any, message: EvaluatedMessage) -> None:
    entry = version.entries.filter(section="intents", name=message.expected).first()
    if entry is None:
        raise Refused(f"This version no longer has the intent {message.expected}.")
    examples = list(dict.fromkeys([*entry.data.get("examples", []), " ".join(message.text.split())]))
    data = entry.data | {"examples": examples}
    save_entry(
        version=version,
        user=user,
        section="intents",
        name=entry.name,
        data=data,
        entry_id=entry.pk,
        token=entry.token,
    )
