"""Merging two rulebooks with a person's choices, validating the result, and preparing it for display."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from audit_app.models import Event
from rules_app import engine
from rules_app.authoring.grid.clashes import ClashRow, clash_row
from rules_app.models import Version
from rules_app.store.versions import Data, rulebook_of

from .drafts import blank_rulebook

MAX_CLASHES_SHOWN = 100
MAX_CHANGES_SHOWN = 300
# The id of the single choice that settles all the clashes beyond `MAX_CLASHES_SHOWN`.
REST = "rest"


@dataclass(frozen=True)
class Merge:
    """The result of a merge. `rulebook` is set once every clash is settled and there are no `problems`."""

    merged: engine.MergedRulebook
    choices: Mapping[str, Any]
    theirs_title: str
    rulebook: engine.Rulebook | None = None
    problems: tuple[engine.Problem, ...] = ()

    @property
    def clashes(self) -> list[ClashRow]:
        clashes = self.merged.clashes
        rows = self.rows(clashes[:MAX_CLASHES_SHOWN])
        if rest := len(clashes) - len(rows):
            label, chosen = f"the other {rest:,} clashes", self.choices.get(REST, "")
            rows.append(ClashRow(REST, label, "All from this side", "All from this side", chosen=chosen))
        return rows

    @property
    def their_changes(self) -> list[engine.Difference]:
        return self._made_by("theirs")

    @property
    def my_changes(self) -> list[engine.Difference]:
        return self._made_by("mine")

    @property
    def needs_showing(self) -> bool:
        return bool(self.problems) or any(change.changed_by != "mine" for change in self.merged.differences)

    @property
    def shows_my_changes(self) -> bool:
        """Whether to list the user's own changes. Leaving one out may be the way to fix an invalid result."""
        return bool(self.problems) or any(change.id in self.choices for change in self.my_changes)

    @property
    def their_rows(self) -> list[ClashRow]:
        return self.rows(self.their_changes)

    @property
    def my_rows(self) -> list[ClashRow]:
        return self.rows(self.my_changes)

    def rows(self, differences: Iterable[engine.Difference]) -> list[ClashRow]:
        return [clash_row(change, choices=self.choices) for change in list(differences)[:MAX_CHANGES_SHOWN]]

    def _made_by(self, side: str) -> list[engine.Difference]:
        """The changes that one side made. A change to `formerly` is part of a rename, so it is not listed."""
        differences = self.merged.differences
        return [
            change
            for change in differences
            if change.changed_by == side and change.path[2:3] != ("formerly",)
        ]


@dataclass
class _Renames:
    """The renames made in the console. They come from the change log: a rulebook forgets a renamed value."""

    agent: str

    def include(self, old: str, new: str) -> bool:
        return any(f" {old} " in summary and summary.endswith(f" to {new}") for summary in self._summaries)

    @cached_property
    def _summaries(self) -> list[str]:
        changes = Event.objects.filter(
            kind=Event.Kind.CHANGE, agent=self.agent, content__contains='"Renamed '
        )
        summaries = (change.data.get("summary", "") for change in changes.iterator())
        return [summary for summary in summaries if summary.startswith("Renamed ")]


def merge_documents(base: Data, mine: Data, theirs: Version | None, choices: Mapping[str, Any]) -> Merge:
    documents = base, mine, document_of(theirs)
    was_renamed = _Renames(theirs.agent.slug if theirs else "").include
    merged = engine.merge_rulebooks(*documents, choices, was_renamed)
    if REST in choices:
        rest = {clash.id: choices[REST] for clash in merged.clashes[MAX_CLASHES_SHOWN:]}
        merged = engine.merge_rulebooks(*documents, {**choices, **rest}, was_renamed)
    title = f"Version {theirs.number}{' (live)' * theirs.is_live}" if theirs else ""
    try:
        return Merge(merged, choices, title, None if merged.open else engine.build(merged.value))
    except engine.InvalidRulebook as error:
        return Merge(merged, choices, title, problems=error.problems)


def document_of(version: Version | None) -> Data:
    return (rulebook_of(version) if version else blank_rulebook()).document
