"""Giving the three documents of a merge the same names, so that edits follow the other side's renames."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...parse.document import NAMED_SECTIONS
from ...parse.plain import copied
from ...problems import InvalidValue
from ..renames import COLUMN_SECTIONS, Data
from .names import Names, WasRenamed, searchable, successors
from .values import ABSENT, Difference, Merger

_OTHER = {"mine": "theirs", "theirs": "mine"}
# An entry is easier to recognise once those that it mentions have their new names.
_RENAME_ORDER = ("lookups", "levels", "intents", "finding_kinds", "fields", "tables", "actions")


class SharedNames:
    """Applies renames to copies of the `base`, `mine` and `theirs` in `documents`."""

    def __init__(
        self, documents: dict[str, Data], choices: Mapping[str, Any], was_renamed: WasRenamed
    ) -> None:
        self._was_renamed = was_renamed
        self.documents, self.merger = documents, Merger.of_entries(choices, depth=2)
        self._mine = {section: list(documents["mine"].get(section, ())) for section in NAMED_SECTIONS}
        # Whether `documents` are copies that nothing else reads.
        self._may_edit = False

    def carry_renames(self) -> None:
        for names in self._all_names():
            base = self.documents["base"]
            found = {
                side: successors(names, base, self.documents[side], self._was_renamed) for side in _OTHER
            }
            for old in names.of(base):
                now = {
                    side: successor.name
                    for side in _OTHER
                    if (successor := found[side].get(old)) and successor.is_sure
                }
                if now:
                    self._agree(names, old, {"mine": old, "theirs": old} | now)

    def settle_removals(self, merged: Data) -> bool:
        """Ask about each name that one side dropped and the other needs. True if a document changed."""
        before, text = self.documents, searchable(merged)
        for names in self._all_names():
            for side, other in _OTHER.items():
                base, needing = self.documents["base"], names.of(self.documents[other])
                guesses = successors(names, base, self.documents[side], self._was_renamed)
                kept = names.of(self.documents[side])
                for old, entry in names.of(base).items():
                    if old in kept or old not in needing:
                        continue
                    is_edited = needing[old] != entry
                    is_used = searchable(old) in text and names.is_used(merged, old)
                    if (is_edited and old in guesses) or (is_used and not is_edited):
                        self._ask(names, old, side, guesses[old].name if old in guesses else ABSENT)
                        kept = names.of(self.documents[side])
        return self.documents is not before

    def origins(self, merged: Data) -> dict[str, list[int | None]]:
        places = {s: {name: index for index, name in enumerate(names)} for s, names in self._mine.items()}
        return {section: [places[section].get(name) for name in merged[section]] for section in places}

    def _all_names(self) -> Iterator[Names]:
        for section in _RENAME_ORDER:
            yield Names(section)
            for field in self.documents["base"].get(section, {}) if section in COLUMN_SECTIONS else ():
                if all(Names(section, field).of(document) for document in self.documents.values()):
                    yield Names(section, field)

    def _agree(self, names: Names, old: str, now: dict[str, str]) -> None:
        path = ("names", names.section, names.field, old)
        difference = Difference(path, old, now["mine"], now["theirs"], f"the name of {names.label(old)}")
        # A side cannot follow the rename if it already has another entry with the new name.
        if all(
            now[other] in (now[side], old) or now[other] not in names.of(self.documents[side])
            for side, other in _OTHER.items()
        ):
            chosen = "mine" if now["mine"] == now["theirs"] else self.merger.choose(difference)
            self._rename(names, {"base": old} | now, now[chosen])

    def _ask(self, names: Names, old: str, side: str, successor: Any) -> None:
        """Ask whether to keep `old`, which `side` has deleted or perhaps replaced with `successor`."""
        gone = "It was deleted" if successor is ABSENT else f"It was replaced. Use {successor} instead"
        offers = {side: gone, _OTHER[side]: "It is still needed. Keep it"}
        path = ("names", names.section, names.field, old)
        clash = Difference(path, ABSENT, offers["mine"], offers["theirs"], names.label(old))
        if self.merger.choose(clash) != side:
            restored = names.restored(self.documents[side], old, self.documents["base"])
            self.documents = self.documents | {side: restored}
        elif successor is not ABSENT:
            self._may_edit = False  # `settle_removals` still reads them, and so does the merge that it has.
            self._rename(names, dict.fromkeys(self.documents, old) | {side: successor}, successor)

    def _rename(self, names: Names, now: dict[str, str], new: str) -> None:
        """Rename in all three documents or none. With none, the merge sees a deletion and an addition."""
        behind = {side: old for side, old in now.items() if old != new}
        try:
            for side, old in behind.items():
                names.check_new_name(self.documents[side], old, new)
        except InvalidValue:
            return
        if not self._may_edit:
            self.documents = {side: copied(document) for side, document in self.documents.items()}
            self._may_edit = True
        for side, old in behind.items():
            names.rename_in_place(self.documents[side], old, new)
        if not names.field:
            mine = self._mine[names.section]
            self._mine[names.section] = [new if name == now["mine"] else name for name in mine]
