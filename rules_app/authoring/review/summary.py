"""A diff as a reviewer reads it: what changes for customers first, with each kind of change said once."""

from collections.abc import Iterable
from dataclasses import dataclass

from rules_app import engine
from rules_app.authoring.grid.compared import ComparedGrid

_REPLIES = ("ACT_REFUSE", "ACT_SEND_MESSAGE")


@dataclass(frozen=True)
class Line:
    """The changes that differ only in their case."""

    changes: list[engine.Change]

    @property
    def first(self) -> engine.Change:
        return self.changes[0]

    @property
    def common(self) -> list[engine.Condition]:
        """The conditions that every case has."""
        return [one for one in self.first.case if all(one in change.case for change in self.changes)]

    @property
    def sentence(self) -> str:
        """The line's opening. Where there are several cases, they follow it."""
        first = self.first
        if not first.summary:
            return first.message
        said = first.worded(first.summary, self.common, "").message
        return f"{said.removesuffix('.')}, in these cases:" if self.cases else said

    @property
    def cases(self) -> list[tuple[engine.Change, list[str]]]:
        """Each change with its own conditions. Empty if one of them has none, as that covers the rest."""
        common = self.common
        cases = [(change, [one.text for one in change.case if one not in common]) for change in self.changes]
        return cases if all(own for _, own in cases) else []

    @property
    def rules(self) -> list[str]:
        return list(dict.fromkeys(rule for change in self.changes for rule in change.rules))


@dataclass(frozen=True)
class Summary:
    """`outcomes` are what customers get, `replies` only what they are told, and `definitions` the rest."""

    outcomes: list[Line]
    replies: list[Line]
    definitions: list[Line]


def summarize(diff: engine.Diff) -> Summary:
    decided = [change for change in diff.changes if change.kind != "catalog"]
    return Summary(
        _lines(change for change in decided if not _only_rewords(change)),
        _lines(filter(_only_rewords, decided)),
        _lines(change for change in diff.changes if change.kind == "catalog"),
    )


def clauses_to_check(
    old: engine.Rulebook, new: engine.Rulebook, grid: ComparedGrid
) -> list[engine.ClauseSpec]:
    """The clauses that the edited rules and tables cite or cited, in the new version's words."""
    edited = [engine.Citer("rules", row.rule.id) for row in grid.rows]
    edited += [engine.Citer("tables", table.key) for table in grid.tables]
    policies = engine.Policy(old), engine.Policy(new)
    cited = {name for policy in policies for citer in edited for name in policy.cited.get(citer, ())}
    return [clause for clause in new.policy if clause.id in cited]


def _only_rewords(change: engine.Change) -> bool:
    if change.kind != "behaviour" or change.loosens:
        return False
    sides = change.before, change.after
    return all(side["outcome"] == "reply" and side["action"] in (*_REPLIES, None) for side in sides)


def _lines(changes: Iterable[engine.Change]) -> list[Line]:
    alike: dict[object, list[engine.Change]] = {}
    for change in changes:
        key = change.subject, change.summary or change.message, change.detail, change.loosens
        alike.setdefault(key, []).append(change)
    return [Line(group) for group in alike.values()]
