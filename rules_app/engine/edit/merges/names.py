"""Detecting what one side of a merge renamed or removed, by comparing its document with the base."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from ...parse.document import LISTED_SECTIONS, NAMED_SECTIONS
from ...problems import InvalidValue, describe_place
from ..renames import (
    COLUMN_SECTIONS,
    Data,
    check_new_name,
    rename,
    rename_in_place,
    rename_value,
    rename_value_in_place,
    with_cells,
)
from .lists import content

_UNUSED_NAME = "no_entry_has_this_name"
# Many entries have the same values for these keys, so sharing only these is no sign of a rename.
_ORDINARY_KEYS = {"type", "from", "optional", "level", "effect", "formerly", "combine"}

# Whether someone is known to have renamed the first name to the second.
WasRenamed = Callable[[str, str], bool]


@dataclass(frozen=True)
class Names:
    """One set of names: those of a section's entries or, with `field`, the values of that field or table."""

    section: str
    field: str = ""

    def of(self, document: Data) -> dict[str, Data]:
        entries: dict[str, Data] = document.get(self.section, {})
        if self.field:
            return {value: {} for value in entries.get(self.field, {}).get("values", ())}
        return entries

    def label(self, name: str) -> str:
        if self.field:
            return f"the value {name} of {describe_place((self.section, self.field))}"
        return describe_place((self.section, name))

    def check_new_name(self, document: Data, old: str, new: str) -> None:
        """Raises `InvalidValue` if the document cannot use the new name."""
        is_column = self.section in COLUMN_SECTIONS and not self.field
        cells = (row.get("when", ()) for row in with_cells(document)) if is_column else ()
        if new in self.of(document) or any(new in tested and old in tested for tested in cells):
            raise InvalidValue("the name is taken")
        if not self.field:
            check_new_name(document, self.section, old, new)

    def rename_in_place(self, document: Data, old: str, new: str) -> None:
        if self.field:
            rename_value_in_place(document, self.field, old, new)
        else:
            rename_in_place(document, self.section, old, new)
        entries = {new if name == old else name: entry for name, entry in self.of(document).items()}
        if new in entries.get(new, {}).get("formerly", ()):
            entries[new]["formerly"].remove(new)
        document.update(self._with_entries(document, entries))

    def restored(self, document: Data, name: str, source: Data) -> Data:
        """The document with the entry `name` copied back from `source`."""
        entries = list(self.of(document).items())
        entries.insert(list(self.of(source)).index(name), (name, self.of(source)[name]))
        return self._with_entries(document, dict(entries))

    def is_used(self, document: Data, name: str) -> bool:
        if self.field:
            return rename_value(document, self.field, name, _UNUSED_NAME) != document
        return rename(document, self.section, name, _UNUSED_NAME) != document

    def _with_entries(self, document: Data, entries: dict[str, Data]) -> Data:
        if self.field:
            fields = document[self.section]
            entries = fields | {self.field: fields[self.field] | {"values": list(entries)}}
        return document | {self.section: entries}


@dataclass(frozen=True)
class Successor:
    """The name that seems to have replaced a name that is gone."""

    name: str
    is_sure: bool


def successors(names: Names, base: Data, side: Data, was_renamed: WasRenamed) -> dict[str, Successor]:
    """For each name that a side dropped, the new name that seems to have replaced it, if there is one."""
    before, after = names.of(base), names.of(side)
    gone, added = [name for name in before if name not in after], [n for n in after if n not in before]
    # An entry may have moved to a new name and left its old one to another entry.
    moved = [after[name] for name in added]
    reused = [
        name for name in before if after.get(name, before[name]) != before[name] and before[name] in moved
    ]
    gone += reused
    if not gone or not added:
        return {}
    followed = _followed(names, base, side, set(gone), set(added))
    old_slots, new_slots = _slots(before, after), _slots(after, before)
    scores = {}
    for old in gone:
        for new in added:
            was, now = before[old], after[new]
            follows = (old, new) in followed
            if old in reused and not (follows and was == now):
                continue
            formerly = {old, *was.get("formerly", ())} & {new, *now.get("formerly", ())}
            claimed = bool(formerly) or was_renamed(old, new)
            alike = bool(was.keys() - _ORDINARY_KEYS) and was == now
            in_place = old_slots[old] == new_slots[new]
            if claimed or follows or alike or in_place:
                spelt_alike = SequenceMatcher(None, old.casefold(), new.casefold()).ratio() >= 0.7
                signs = follows + alike + in_place + spelt_alike
                is_sure = claimed or (follows and was == now) or (signs > 1 and (follows or was == now))
                scores[old, new] = (is_sure, claimed, follows, signs)
    found: dict[str, Successor] = {}
    while scores:
        old, new = max(scores, key=scores.__getitem__)
        best = scores.pop((old, new))
        rivals = [scores.pop(pair) for pair in list(scores) if pair[0] == old or pair[1] == new]
        found[old] = Successor(new, best[0] and best not in rivals)
    return found


def _slots(names: dict[str, Data], others: dict[str, Data]) -> dict[str, tuple[str | None, int]]:
    """Each name's position: the last name before it that `others` also has, and the distance from that."""
    slots, last, distance = {}, None, 0
    for name in names:
        last, distance = (name, 0) if name in others else (last, distance + 1)
        slots[name] = (last, distance)
    return slots


def _followed(names: Names, base: Data, side: Data, gone: set[str], added: set[str]) -> set[tuple[str, str]]:
    """The (old, new) pairs for which some entry that used the old name now uses the new one instead."""
    pairs: set[tuple[str, str]] = set()
    before = dict(_entries(base))
    for key, entry in _entries(side):
        if key in before and before[key] != entry and key != (names.section, names.field):
            was, now = Counter(_words(before[key])), Counter(_words(entry))
            pairs |= {(old, new) for old in gone & {*(was - now)} for new in added & {*(now - was)}}
    return pairs


def _entries(document: Data) -> Iterator[tuple[tuple[str, str], Data]]:
    for section in NAMED_SECTIONS:
        yield from (((section, name), entry) for name, entry in document.get(section, {}).items())
    for section in LISTED_SECTIONS:
        for index, entry in enumerate(document.get(section, [])):
            yield (section, entry.get("id") or entry.get("name") or str(index)), entry


def _words(value: Any) -> Iterator[str]:
    """Every string and key in a value, and each word inside them, such as the names in an expression."""
    if isinstance(value, str):
        yield from {value, *re.findall(r"\w+", value)}
    elif isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _words(part)


def searchable(value: Any) -> str:
    """A value as text that can be searched quickly for a name, before the slow and exact `Names.is_used`."""
    return content(value).casefold().replace("\\", "").strip('"')
