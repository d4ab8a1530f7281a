"""Scoring a scan's items and selecting the top ones. Every row that matches an item adds its points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..compile.scoring import ScoreRow
from ..compile.table import Table
from ..compile.value_tables import Rows
from ..parse.document import FindingKindSpec, ScoreRowSpec, WorkflowSpec
from .facts import Facts

# The intent that a scan puts to the decision table before it sends anything to the model.
SCAN_INTENT = "scan"

Verdict = Literal["selected", "below_threshold", "in_doubt", "over_count", "over_budget"]


@dataclass(frozen=True)
class Score:
    """One item's score. The `matched` rows add up to `points`.

    A row is `in_doubt`, with the reason, if it would match but for a signal that has no value. `least` and
    `most` are the scores that those rows could lead to.
    """

    matched: tuple[ScoreRow, ...]
    in_doubt: tuple[tuple[ScoreRow, str], ...]

    @property
    def points(self) -> int:
        return sum(row.spec.points for row in self.matched)

    @property
    def least(self) -> int:
        return self.points + sum(min(0, row.spec.points) for row, _ in self.in_doubt)

    @property
    def most(self) -> int:
        return self.points + sum(max(0, row.spec.points) for row, _ in self.in_doubt)


@dataclass(frozen=True, kw_only=True)
class Scoring(Rows[ScoreRowSpec]):
    """A value table that sums points, with the kinds of finding. Its columns are the scan's signals."""

    kinds: Mapping[str, FindingKindSpec] = field(default_factory=dict)

    def score(self, by_column: Table[ScoreRow], facts: Facts) -> Score:
        facts.resolve(self.columns)
        match = self.match(by_column.possible(facts.values), facts.values)
        in_doubt = ((row, gap.why) for row in match.in_doubt if (gap := facts.gap_in(row.cells)))
        return Score(match.matched, tuple(in_doubt))


def select(limits: WorkflowSpec, scores: Sequence[Score], tokens: Sequence[int], spent: int) -> list[Verdict]:
    """Choose the items to send to the model, with a verdict for each.

    The highest scores go first, and among equal scores the earlier item. `spent` tokens of the budget are
    already used. If an item does not fit in the budget, a smaller one after it still may.
    """
    verdicts: dict[int, Verdict] = {}
    taken = 0
    for place in sorted(range(len(scores)), key=lambda place: -scores[place].points):
        if scores[place].least < limits.threshold:
            verdicts[place] = "below_threshold" if scores[place].most < limits.threshold else "in_doubt"
        elif taken == limits.max_items:
            verdicts[place] = "over_count"
        elif spent + tokens[place] > limits.token_budget:
            verdicts[place] = "over_budget"
        else:
            verdicts[place], taken, spent = "selected", taken + 1, spent + tokens[place]
    return [verdicts[place] for place in range(len(scores))]
