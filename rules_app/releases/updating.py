"""Bringing a draft up to date: a three-way merge with the version that went live after it started."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.db import transaction

from audit_app.recording import Change
from rules_app import engine
from rules_app.authoring.editor import Invalid, mark_edited
from rules_app.errors import Refused
from rules_app.models import Entry, Version
from rules_app.storage import Data, assemble, rulebook_of, take_apart

from .drafts import blank_rulebook, store_entries
from .edits import Key, data_at, entry_edits, moved_rules, parts_of
from .review import lock_as_seen

ORDER: Key = ("order", "")


@dataclass(frozen=True)
class Undone:
    """Something live that the draft would undo. In a `conflict`, the draft changed it too."""

    key: Key
    place: str
    live: Any
    draft: Any
    conflict: bool

    @property
    def id(self) -> str:
        return sha256(repr(self.key).encode()).hexdigest()[:12]


def would_undo(version: Version) -> list[Undone]:
    base, live, draft = _documents(version)
    mine = parts_of(draft)
    undone = [
        Undone(edit.key, edit.place, edit.after, ours, conflict=ours != edit.before)
        for edit in entry_edits(base, live)
        if (ours := data_at(mine, edit.key)) != edit.after
    ]
    if moved_rules(base, live) and moved_rules(live, draft):
        orders = [[rule["id"] for rule in document["rules"]] for document in (live, draft)]
        undone.append(
            Undone(ORDER, "the order of the rules", orders[0], orders[1], bool(moved_rules(base, draft)))
        )
    return undone


@transaction.atomic
def bring_up_to_date(
    *, version: Version, user: Any, revision: str, live: str, choices: Mapping[str, str]
) -> None:
    """`choices` says `live` or `draft` for each thing that the draft would undo."""
    lock_as_seen(version, revision)
    current = version.agent.live
    if current is None or not version.is_behind or str(current.number) != live:
        raise Refused("The live version has changed since you opened the page. Look again.")
    undone = would_undo(version)
    if open_ones := tuple(one.place for one in undone if choices.get(one.id) not in ("live", "draft")):
        raise Refused("Choose which to keep for:", open_ones)
    before = _document(version)
    taken = {one.key for one in undone if choices[one.id] == "live"}
    try:
        merged = engine.build(_merge(_documents(version)[2], _document(current), taken)).document
    except engine.InvalidRulebook as error:
        raise Invalid(error.problems) from None
    version.entries.all().delete()
    version.edits.all().delete()
    store_entries(version, take_apart(merged))
    changes = [Change(edit.place, edit.before, edit.after) for edit in entry_edits(before, merged)]
    changes += [
        Change(one.place, one.draft, one.live) for one in undone if one.key == ORDER and ORDER in taken
    ]
    changes.append(Change("base", version.base and version.base.number, current.number))
    version.base = current
    mark_edited(version, user, f"Brought {version} up to date with {current}", changes)


def _document(version: Version | None) -> Data:
    return (rulebook_of(version) if version else blank_rulebook()).document


def _documents(version: Version) -> tuple[Data, Data, Data]:
    """Base, live and draft. A rule that only got a new id in the live version has it in all three."""
    base, live, draft = (_document(one) for one in (version.base, version.agent.live, version))
    for old, new in _new_ids(base, live).items():
        if new not in {rule["id"] for rule in draft["rules"]}:
            base, draft = _with_id(base, old, new), _with_id(draft, old, new)
    return base, live, draft


def _new_ids(before: Data, after: Data) -> dict[str, str]:
    old, new = ({rule["id"]: rule | {"id": ""} for rule in document["rules"]} for document in (before, after))
    come = {engine.dump_json(new[name], sort_keys=True): name for name in new.keys() - old.keys()}
    gone = {name: engine.dump_json(old[name], sort_keys=True) for name in old if name not in new}
    return {name: come.pop(content) for name, content in gone.items() if content in come}


def _with_id(document: Data, old: str, new: str) -> Data:
    renamed = engine.rename(document, "rules", old, new)
    return renamed | {
        "rules": [rule | {"id": new} if rule["id"] == old else rule for rule in renamed["rules"]]
    }


def _merge(draft: Data, live: Data, taken: set[Key]) -> Data:
    mine, theirs = parts_of(draft), parts_of(live)
    parts = {key: part for key, part in mine.items() if key not in taken}
    parts |= {key: part for key, part in theirs.items() if key in taken}
    leading, other = (theirs, mine) if ORDER in taken else (mine, theirs)
    order = _interleave([key for key in leading if key in parts], [key for key in other if key in parts])
    return assemble(
        Entry(section=key[0], name=key[1], body=engine.dump_json(parts[key].data)) for key in order
    )


def _interleave(leading: list[Key], other: list[Key]) -> list[Key]:
    """`leading`, with what only `other` has placed after its neighbour there."""
    known = set(leading)
    following: dict[Key | None, list[Key]] = {}
    anchor = None
    for key in other:
        if key in known:
            anchor = key
        else:
            following.setdefault(anchor, []).append(key)
    return [*following.get(None, []), *(one for key in leading for one in (key, *following.get(key, [])))]
