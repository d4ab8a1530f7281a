"""Grouping rules by intent without changing which one wins.

A rule joins the last group for its intents only if no group below that one is for any of them. So the rules
that could decide any one request stay in their order, and the page can be read from the top.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rules_app import engine

EVERY_INTENT = "Every intent"


@dataclass
class IntentGroup:
    """`members` are indexes of rules. `is_continued` says that a group above is for the same intents."""

    cell: engine.Cell | None
    is_continued: bool
    members: list[int] = field(default_factory=list)

    def title(self, catalog: engine.Catalog) -> str:
        words = EVERY_INTENT
        if self.cell:
            words = ", ".join(catalog.intent_label(engine.show_value(term)) for term in self.cell.terms)
            words = f"{EVERY_INTENT} but {words}" if self.cell.negated else words
        return words + ", continued" * self.is_continued


def by_intent(rules: Iterable[engine.Rule]) -> list[IntentGroup]:
    groups: list[IntentGroup] = []
    for index, rule in enumerate(rules):
        cell = rule.cells.get("intent")
        last = next((group for group in reversed(groups) if share_an_intent(group.cell, cell)), None)
        if last is None or not _same(last.cell, cell):
            last = IntentGroup(cell, any(_same(group.cell, cell) for group in groups))
            groups.append(last)
        last.members.append(index)
    return groups


def share_an_intent(first: engine.Cell | None, second: engine.Cell | None) -> bool:
    """Whether two rules with these intent cells may meet the same request."""
    if first is None or second is None or (first.negated and second.negated):
        return True
    listed, other = (second, first) if first.negated else (first, second)
    return any(map(other.matches, listed.terms))


def _same(first: engine.Cell | None, second: engine.Cell | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.negated == second.negated and set(first.terms) == set(second.terms)
