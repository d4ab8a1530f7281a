"""Bringing a draft up to date: a three-way merge with the version that went live after it started."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from audit_app.recording.events import Change
from rules_app.authoring.editor.edits import InvalidEdit, mark_edited
from rules_app.errors import Refused
from rules_app.models import Comment, Entry, Version
from rules_app.store.versions import Data, take_apart

from .differences import entry_edits, moved_rules
from .drafts import lock_as_seen
from .merges import MAX_CLASHES_SHOWN, Merge, document_of, merge_documents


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
    """Store the merged document, keeping each entry's row.

    Open forms, links, undo steps and comments therefore still refer to the right entry.
    """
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
