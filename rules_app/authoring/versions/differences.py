"""The differences between two rulebook documents, entry by entry."""

from collections import Counter
from dataclasses import dataclass

from rules_app import engine
from rules_app.store.versions import Data, take_apart

Key = tuple[str, str]


@dataclass(frozen=True)
class Part:
    label: str
    data: Data


@dataclass(frozen=True)
class EntryEdit:
    """One entry that differs. `before` is None if it was added, and `after` is None if it was removed."""

    key: Key
    place: str
    before: Data | None
    after: Data | None


def parts_of(document: Data) -> dict[Key, Part]:
    """A document's entries, by section and name.

    Invariants and scenarios may share a name, so repeats are numbered. Unnamed ones are keyed by content.
    """
    parts, seen = {}, Counter[Key]()
    for entry in take_apart(document):
        is_named = entry.name or entry.section == "settings"
        name = entry.name if is_named else entry.data.get("name") or entry.token
        seen[entry.section, name] += 1
        repeat = seen[entry.section, name]
        parts[entry.section, name if repeat == 1 else f"{name}\n{repeat}"] = Part(entry.label, entry.data)
    return parts


def entry_edits(old: Data, new: Data) -> list[EntryEdit]:
    before, after = parts_of(old), parts_of(new)
    edits = [
        EntryEdit(key, part.label, data_at(before, key), data_at(after, key))
        for key, part in (before | after).items()
    ]
    return [edit for edit in edits if edit.before != edit.after]


def edits_beside_the_grid(old: Data, new: Data) -> list[EntryEdit]:
    """The edits that the compared grid does not show: all but those to rules and to the rows of tables."""

    def without_rows(document: Data) -> Data:
        tables = document.get("tables", {})
        settings = {name: {k: v for k, v in table.items() if k != "rows"} for name, table in tables.items()}
        return document | {"rules": [], "scoring": [], "tables": settings}

    edits = entry_edits(without_rows(old), without_rows(new))
    before, after = (
        {"fields": [name for name in one["fields"] if name in other["fields"]]}
        for one, other in ((old, new), (new, old))
    )
    reordered = EntryEdit(("fields", ""), "the order in which fields are asked for", before, after)
    return edits + [reordered] * (before != after)


def data_at(parts: dict[Key, Part], key: Key) -> Data | None:
    return parts[key].data if key in parts else None


def moved_rules(old: Data, new: Data) -> set[str]:
    """The ids of the rules that are in both documents, and whose order changed relative to the rest."""
    before, after = ([rule["id"] for rule in document["rules"]] for document in (old, new))
    return engine.moved(before, after)
