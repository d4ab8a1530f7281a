"""A shadow's disagreements of one day, grouped, each with what a person needs to judge it.

The customer and the values are read from the record, so they are masked and erased as it is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.core.paginator import Page
from django.db.models import Case, Count, Max, Min, Q, QuerySet, When

from audit_app.display.filters import by_label
from audit_app.models import RequestSummary
from audit_app.search.descriptions import Described, described
from rules_app import engine
from rules_app.gate.versions.shadow import is_outdated
from rules_app.models import Comparison, Trial, Version
from rules_app.store.versions import rulebook_of

from .shadows import ALIKE

MAX_GROUPS = 50
EXAMPLES = 5


@dataclass(frozen=True)
class Side:
    """The rule by which one version decided. `rule` is None if no rule did, or if which is not known."""

    catalog: engine.Catalog
    rule: engine.Rule | None

    @classmethod
    def of(cls, version: Version | None, rule_id: str) -> "Side":
        rulebook = rulebook_of(version)
        return cls(rulebook.catalog, rulebook.rules_by_id.get(rule_id))

    @property
    def conditions(self) -> list[str]:
        cells = self.rule.cells.items() if self.rule else ()
        return [engine.condition_words(self.catalog, name, cell, 5) for name, cell in cells]


@dataclass(frozen=True)
class Disagreement:
    """`line` is None if its request is no longer in the index."""

    comparison: Comparison
    line: Described | None
    values: dict[str, Any]


def groups_of(
    trial: Trial, disagreements: QuerySet[Comparison], opened: int | None, page_of: Callable[[Any], Page[Any]]
) -> list[dict[str, Any]]:
    """Each group with its first few cases. The group that starts at `opened` has a whole page of them."""
    kinds = disagreements.values("result", *ALIKE).annotate(
        count=Count("pk"), unmarked=Count("pk", filter=Q(right=None)), first=Min("pk"), last=Max("pk")
    )
    # Groups with something to mark come first, so that none is out of reach behind the limit.
    finished = Case(When(unmarked=0, then=1), default=0)
    groups = [dict(kind) for kind in kinds.order_by("result", finished, "-count", "first")[:MAX_GROUPS]]
    versions = cache(lambda number: trial.agent.versions.filter(number=number).first())
    # An edited draft's rules are no longer those that decided.
    shadow = None if is_outdated(trial) else trial.version
    for group in groups:
        members = disagreements.filter(**{name: group[name] for name in ("result", *ALIKE)}).order_by("pk")
        group["page"] = page_of(members) if group["first"] == opened else None
        group["cases"] = _cases(versions, trial.version, list(group["page"] or members[:EXAMPLES]))
        # Another version may have gone live since the shadow began.
        number = next((case.line.row.version for case in group["cases"] if case.line), 0)
        group["live"] = Side.of(versions(number), group["live_rule"])
        group["shadow"] = Side.of(shadow, group["shadow_rule"])
    return groups


def _cases(
    versions: Callable[[int], Version | None], shadow: Version, comparisons: list[Comparison]
) -> list[Disagreement]:
    rows = RequestSummary.objects.filter(pk__in=[one.request_id for one in comparisons])
    lines, cases = {line.row.pk: line for line in described(rows)}, []
    for one in comparisons:
        if line := lines.get(one.request_id):
            sides = Side.of(versions(line.row.version), line.row.rule), Side.of(shadow, one.shadow_rule)
        cases.append(Disagreement(one, line, _values(line, sides) if line else {}))
    return cases


def _values(line: Described, sides: tuple[Side, Side]) -> dict[str, Any]:
    """The recorded values that either rule tests, by label."""
    facts = line.decision.get("facts", {})
    tested = [name for side in sides if side.rule for name in side.rule.cells if name != "intent"]
    return dict(by_label({name: facts[name] for name in tested if name in facts}, line.labels))
