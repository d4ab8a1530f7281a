"""A merge of rulebooks as the console makes and shows it: checked, and with a person's choices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from audit_app.models import Event
from rules_app import engine
from rules_app.authoring.grid.clashes import ClashRow, row_of
from rules_app.models import Version
from rules_app.store.versions import Data, rulebook_of

from .drafts import blank_rulebook

MAX_CLASHES_SHOWN = 100
MAX_CHANGES_SHOWN = 300
# The one choice for all the clashes that are not shown.
REST = "rest"


@dataclass(frozen=True)
class Merge:
    """There is a `rulebook` once every clash is settled, unless the result has `problems`."""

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
        return bool(self.problems) or any(one.changed_by != "mine" for one in self.merged.differences)

    @property
    def shows_my_changes(self) -> bool:
        """Giving one up may be the way out of a result that is not valid."""
        return bool(self.problems) or any(one.id in self.choices for one in self.my_changes)

    @property
    def their_rows(self) -> list[ClashRow]:
        return self.rows(self.their_changes)

    @property
    def my_rows(self) -> list[ClashRow]:
        return self.rows(self.my_changes)

    def rows(self, differences: Iterable[engine.Difference]) -> list[ClashRow]:
        return [row_of(one, choices=self.choices) for one in list(differences)[:MAX_CHANGES_SHOWN]]

    def _made_by(self, side: str) -> list[engine.Difference]:
        """A former name comes with its rename, and is no change to be weighed by itself."""
        differences = self.merged.differences
        return [one for one in differences if one.changed_by == side and one.path[2:3] != ("formerly",)]


@dataclass
class _Renames:
    """Those made in the console. A rulebook keeps no trace of a renamed value, but the change log does."""

    agent: str

    def include(self, old: str, new: str) -> bool:
        return any(f" {old} " in said and said.endswith(f" to {new}") for said in self._summaries)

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
