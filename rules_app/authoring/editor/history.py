"""Earlier states of a draft's entries, rebuilt from the edits that can still be undone."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from rules_app import engine
from rules_app.models import Entry, Version
from rules_app.store.versions import Data, assemble

from .edits import EditStep


class EditHistory:
    def __init__(self, version: Version) -> None:
        self._version = version

    @cached_property
    def _edits(self) -> list[tuple[int, list[EditStep]]]:
        return list(self._version.edits.order_by("-pk").values_list("user_id", "steps"))

    @cached_property
    def _steps(self) -> dict[int, list[tuple[int, EditStep]]]:
        """Each entry's steps with their authors, newest first."""
        by_entry = defaultdict(list)
        for author, steps in self._edits:
            for step in reversed(steps):
                by_entry[step["id"]].append((author, step))
        return by_entry

    def as_seen(self, entry: Entry, token: str) -> Data | None:
        """The entry's data when it had this token, or None if that state is no longer known."""
        if token == entry.token:
            return entry.data
        return next((state.data for state in self.states(entry) if state.token == token), None)

    def states(self, entry: Entry) -> Iterator[Entry]:
        """The entry's earlier states, newest first."""
        return (Entry(**step["before"]) for _, step in self._steps[entry.pk] if step["before"])

    def without_others(self, entry: Entry, user: Any) -> Data:
        """The entry's data without others' changes, except to parts that `user` changed afterwards."""
        data = entry.data
        for author, step in self._steps[entry.pk]:
            if author != user.pk:
                before, after = _sides(step)
                data = engine.merge_entry(entry.section, after, data, before).value
        return data

    def documents(self) -> Iterator[Data]:
        """Yield the draft as it was before each edit that added or removed an entry or key, newest first."""
        entries = {entry.pk: entry for entry in self._version.entries.all()}
        for _, steps in self._edits:
            for step in reversed(steps):
                entries.pop(step["id"], None)
                if step["before"]:
                    entries[step["id"]] = Entry(section=step["section"], **step["before"])
            if any(entry_keys(before) != entry_keys(after) for before, after in map(_sides, steps)):
                yield assemble(sorted(entries.values(), key=lambda entry: entry.position))


def entry_keys(data: Data) -> frozenset[tuple[str, ...]]:
    """An entry's keys, including the names of its cells and constants."""
    inner = ((group, key) for group in ("when", "params") for key in data.get(group, ()))
    return frozenset([*((key,) for key in data), *inner])


def _sides(step: EditStep) -> tuple[Data, Data]:
    return Entry(**step["before"] or {}).data, Entry(**step["after"] or {}).data
