"""Saving, renaming and deleting any entry of a draft."""

from collections.abc import Iterator
from typing import Any

from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Entry, Version
from rules_app.store.versions import Data, assemble, take_apart

from .edits import Editor, InvalidEdit, editing

# History uses the names that fields and actions had at the time, so these keep old names in `formerly`.
_IN_HISTORY = (*engine.COLUMN_SECTIONS, "actions")
_UNUSED_NAME = "no_entry_has_this_name"


def save_entry(
    *,
    version: Version,
    user: Any,
    section: str,
    name: str,
    data: Data,
    entry_id: int | None = None,
    token: str | None = None,
    position: int | None = None,
) -> Entry:
    """Add an entry, or replace the one with `entry_id` if it still matches `token`."""
    with editing(version, user) as editor:
        if entry_id is None:
            if section == "intents":
                declare_intents_in_use(editor, name)
            _forget_former_name(editor, section, name)
            entry = editor.insert(Entry(section=section, name=name, body=engine.dump_json(data)), position)
            editor.summary = f"Added {entry.label}"
        else:
            entry = editor.get(entry_id, section, token)
            replace_entry(editor, entry, name, data)
    return entry


def replace_entry(editor: Editor, entry: Entry, name: str, data: Data) -> None:
    """Replace an entry's name and data. A new name is also applied wherever the entry is used."""
    editor.summary = f"Changed {entry.label}"
    if entry.section in _IN_HISTORY:
        former = dict.fromkeys([*entry.data.get("formerly", []), entry.name])
        data = data | {"formerly": [old for old in former if old != name]}
    if name != entry.name:
        if entry.section in ("intents", "actions"):
            _check_renaming(assemble(editor.version.entries.all()), entry.section, entry.name)
        editor.summary = f"Renamed {entry.label} to {name}"
        for dependent, body in _rewritten(editor.version, entry, name):
            editor.put(dependent, dependent.name, body)
    editor.put(entry, name, engine.dump_json(data))
    _forget_former_name(editor, entry.section, name)


def rename_enum_value(*, version: Version, user: Any, entry_id: int, old: str, new: str) -> None:
    with editing(version, user) as editor:
        section = "tables" if version.entries.filter(pk=entry_id, section="tables").exists() else "fields"
        field = editor.get(entry_id, section)
        if old not in field.data.get("values", ()):
            raise Refused(f"The {field.label} no longer has the value {engine.quote(old)}.")
        entries = list(version.entries.all())
        _check_renaming(assemble(entries), "values", old, field.name)
        renamed = engine.rename_value(assemble(entries), field.name, old, new)
        renamed[section][field.name]["values"] = [new if v == old else v for v in field.data["values"]]
        for entry, body in _differing(entries, renamed):
            editor.put(entry, entry.name, body)
        editor.summary = f"Renamed the value {old} of {field.label} to {new}"


def delete_entry(
    *, version: Version, user: Any, section: str, entry_id: int, token: str | None = None
) -> str:
    with editing(version, user) as editor:
        remove_entry(editor, editor.get(entry_id, section, token))
    return editor.summary


def remove_entry(editor: Editor, entry: Entry) -> None:
    if entry.section in engine.NAMED_SECTIONS and (dependents := dependents_of(editor.version, entry)):
        labels = tuple(other.label for other in dependents)
        raise Refused(f"The {entry.label} is in use. First change or delete:", labels)
    editor.summary = f"Deleted {entry.label}"
    editor.remove(entry)


def dependents_of(version: Version, entry: Entry) -> list[Entry]:
    """The entries that refer to `entry`. They are found by seeing what a rename would change."""
    return [dependent for dependent, _ in _rewritten(version, entry, _UNUSED_NAME)]


def _check_renaming(document: Data, section: str, old: str, field: str = "intent") -> None:
    if expressions := engine.obstacles_to_renaming(document, section, old, field):
        raise Refused(
            f"These expressions would still look for the old name {engine.quote(old)}. "
            "First rewrite them to compare it directly, with ==, != or in:",
            tuple(expressions),
        )


def _forget_former_name(editor: Editor, section: str, name: str) -> None:
    """Remove a name that is in use again from the `formerly` of the entry that once had it."""
    sharing = engine.COLUMN_SECTIONS if section in engine.COLUMN_SECTIONS else (section,)
    for other in editor.version.entries.filter(section__in=sharing) if section in _IN_HISTORY else ():
        if name in (former := other.data.get("formerly", [])):
            former.remove(name)
            editor.put(other, other.name, engine.dump_json(other.data | {"formerly": former}))


def _rewritten(version: Version, entry: Entry, name: str) -> list[tuple[Entry, str]]:
    """The other entries that renaming `entry` would change, each with its new body."""
    entries = list(version.entries.all())
    try:
        renamed = engine.rename(assemble(entries), entry.section, entry.name, name)
    except engine.InvalidValue as error:
        raise InvalidEdit((engine.Problem((entry.section, name, "name"), str(error)),)) from None
    return [(other, body) for other, body in _differing(entries, renamed) if other.pk != entry.pk]


def _differing(entries: list[Entry], document: Data) -> Iterator[tuple[Entry, str]]:
    bodies = {(entry.section, entry.position): entry.body for entry in take_apart(document)}
    for entry in entries:
        if (body := bodies[entry.section, entry.position]) != entry.body:
            yield entry, body


def declare_intents_in_use(editor: Editor, first: str) -> None:
    """Before the first intent is declared, declare those that the rulebook already uses.

    A rulebook with no declared intents accepts any. Once it has one, it accepts only declared ones.
    """
    if editor.version.entries.filter(section="intents").exists():
        return
    rulebook = engine.build(assemble(editor.version.entries.all()))
    for name in rulebook.intent_names:
        if name != first:
            editor.insert(Entry(section="intents", name=name[:100], body="{}"))
