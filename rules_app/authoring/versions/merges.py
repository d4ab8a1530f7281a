"""Merging two rulebooks with a person's choices, for an upload or to bring a draft up to date."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db import transaction

from audit_app.models import Event
from audit_app.recording.events import Change
from rules_app import engine
from rules_app.authoring.editor.edits import InvalidEdit, mark_edited
from rules_app.authoring.grid.clashes import ClashRow, clash_row
from rules_app.errors import Refused
from rules_app.models import Comment, Entry, Version
from rules_app.store.versions import Data, rulebook_of, take_apart

from .differences import entry_edits, moved_rules
from .drafts import blank_rulebook, lock_as_seen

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
        changes = (change for change in self.merged.differences if change.changed_by == side)
        return [change for change in changes if change.path[2:3] != ("formerly",)]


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


def merge_with_live(version: Version, choices: Mapping[str, str]) -> Merge:
    """Merge a draft (`mine`) with the live version (`theirs`), without storing the result."""
    return merge_documents(document_of(version.base), document_of(version), version.agent.live, choices)


@transaction.atomic
def bring_up_to_date(
    *, version: Version, user: Any, revision: str, live: str, choices: Mapping[str, str]
) -> list[str]:
    """Merge the live version into a draft, and store the result. Returns the merge's notes for the user.

    `choices` has `mine` or `theirs` for each clash. `revision` and `live` are the draft's revision and the
    live version's number that the user saw.
    """
    lock_as_seen(version, revision)
    current = version.agent.live
    if current is None or not version.is_behind or str(current.number) != live:
        raise Refused("The live version has changed since you opened the page. Check the merge again.")
    merge = merge_with_live(version, choices)
    if merge.problems:
        raise InvalidEdit(merge.problems)
    if merge.rulebook is None:
        unsettled = merge.merged.open[:MAX_CLASHES_SHOWN]
        raise Refused("Choose which to keep for:", tuple(clash.label for clash in unsettled))
    before, after = document_of(version), merge.rulebook.document
    _store_in_place(version, after, merge.merged.origins)
    changes = [Change(edit.place, edit.before, edit.after) for edit in entry_edits(before, after)]
    if moved_rules(before, after):
        orders = [[rule["id"] for rule in document["rules"]] for document in (before, after)]
        changes.append(Change("the order of the rules", *orders))
    changes.append(Change("base", version.base and version.base.number, current.number))
    version.base = current
    mark_edited(version, user, f"Brought {version} up to date with {current}", changes)
    return merge.merged.notes


def _store_in_place(version: Version, document: Data, origins: Mapping[str, list[int | None]]) -> None:
    """Store the merged document in the same rows, so open forms, links, undo and comments still work."""
    stored = {(entry.section, entry.position): entry for entry in version.entries.all()}
    added, changed, renamed = [], [], []
    for entry in take_apart(document):
        entry.version = version
        origin = 0 if entry.section == "settings" else origins[entry.section][entry.position]
        if origin is None:
            added.append(entry)
            continue
        old = stored.pop((entry.section, origin))
        entry.pk = old.pk
        if (entry.name, entry.position, entry.body) != (old.name, old.position, old.body):
            changed.append(entry)
        if entry.name != old.name:
            renamed.append((old, entry.name))
    version.entries.filter(pk__in=[entry.pk for entry in stored.values()]).delete()
    # Names are unique and two rules may have swapped names, so clear them first.
    version.entries.filter(pk__in=[old.pk for old, _ in renamed]).update(name="")
    Entry.objects.bulk_update(changed, ["name", "position", "body"], batch_size=200)
    Entry.objects.bulk_create(added, batch_size=1000)
    _move_comments(version, {old.name: name for old, name in renamed if old.section == "rules"})


def _move_comments(version: Version, ids: Mapping[str, str]) -> None:
    comments = [comment for comment in version.comments.all() if comment.rule in ids]
    for comment in comments:
        comment.rule = ids[comment.rule]
    Comment.objects.bulk_update(comments, ["rule"], batch_size=200)
