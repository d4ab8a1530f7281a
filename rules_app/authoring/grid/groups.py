"""Grouping rules by their intents, without hiding the order in which they are tried.

Rules for the same intents make one group. It also names, each in its place, the rules of other groups that
are tried among its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rules_app import engine

EVERY_INTENT = "Every intent"
_GATHER_FROM = 4


@dataclass
class IntentGroup:
    """`members` and `guests` are indexes of rules. A guest is in another group, but shares an intent.

    A mixed group gathers intents that have one rule each, with no other condition.
    """

    cell: engine.Cell | None
    members: list[int]
    guests: Sequence[int] = ()
    is_mixed: bool = False

    def title(self, catalog: engine.Catalog) -> str:
        if self.cell is None:
            return "Intents with one rule each" if self.is_mixed else EVERY_INTENT
        words = ", ".join(catalog.intent_label(engine.show_value(term)) for term in self.cell.terms)
        return f"{EVERY_INTENT} but {words}" if self.cell.negated else words


def by_intent(rules: Sequence[engine.Rule]) -> list[IntentGroup]:
    """The groups, in the order of their first rules."""
    groups: dict[object, IntentGroup] = {}
    for index, rule in enumerate(rules):
        cell = rule.cells.get("intent")
        key = cell and (cell.negated, frozenset(cell.terms))
        groups.setdefault(key, IntentGroup(cell, [])).members.append(index)
    for group in groups.values():
        # One intent's group is its whole story. A shared group names only what stands between its own rules.
        span = range(len(rules)) if _is_for_one(group) else range(group.members[0], group.members[-1])
        group.guests = [
            index
            for index in span
            if index not in group.members and share_an_intent(group.cell, rules[index].cells.get("intent"))
        ]
    return list(_gathered(list(groups.values()), rules))


def _is_for_one(group: IntentGroup) -> bool:
    return group.cell is not None and not group.cell.negated and len(group.cell.terms) == 1


def _gathered(groups: list[IntentGroup], rules: Sequence[engine.Rule]) -> Iterator[IntentGroup]:
    """Join each run of groups that have one plain rule, if those rules are neighbours."""

    def run_of(numbered: tuple[int, IntentGroup]) -> int | None:
        number, group = numbered
        first, *others = group.members
        return first - number if _is_for_one(group) and not others and len(rules[first].cells) == 1 else None

    for key, numbered in groupby(enumerate(groups), run_of):
        run = [group for _, group in numbered]
        if key is None or len(run) < _GATHER_FROM:
            yield from run
        else:
            yield IntentGroup(None, [group.members[0] for group in run], is_mixed=True)


def share_an_intent(first: engine.Cell | None, second: engine.Cell | None) -> bool:
    """Whether two rules with these intent cells may meet the same request."""
    if first is None or second is None or (first.negated and second.negated):
        return True
    listed, other = (second, first) if first.negated else (first, second)
    return any(map(other.matches, listed.terms))
