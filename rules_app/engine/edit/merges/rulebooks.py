"""The three-way merge of two rulebook documents, by cell and by input."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...parse.document import LISTED_SECTIONS, NAMED_SECTIONS
from ...parse.plain import copied
from ...problems import describe_place
from ..renames import Data
from .clauses import CITING_SECTIONS, settled_clauses, with_citations
from .lists import NEW
from .names import WasRenamed
from .rows import ORDER, Entries, EntryMerger, RowMerge
from .shared_names import SharedNames
from .values import Difference, Merged

_SECTIONS = (*NAMED_SECTIONS, *LISTED_SECTIONS)
_WITH_IDS = ("rules", "scoring", "policy")


@dataclass
class MergedRulebook(Merged):
    """The result of merging rulebooks. `value` is a document that has not been checked yet.

    `origins` has, for each entry of each section, that entry's index in `mine`, or None if `mine` lacks it.
    """

    origins: dict[str, list[int | None]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def merge_rulebooks(
    base: Data,
    mine: Data,
    theirs: Data,
    choices: Mapping[str, Any] | None = None,
    was_renamed: WasRenamed = lambda old, new: False,
) -> MergedRulebook:
    """Merge three documents, each in the form of `Rulebook.document`. `choices` is as for `merge`."""
    names = SharedNames({"base": base, "mine": mine, "theirs": theirs}, choices or {}, was_renamed)
    names.carry_renames()
    merged = _Merge(names.documents, choices or {}).result()
    if names.settle_removals(merged.value):
        merged = _Merge(names.documents, choices or {}).result()
    asked = names.merger.result
    merged.differences[:0], merged.open[:0] = asked.differences, asked.open
    merged.origins |= names.origins(merged.value)
    return merged


class _Merge:
    """Merges documents whose names already agree. Each section becomes a map, with one key for each entry."""

    def __init__(self, documents: dict[str, Data], choices: Mapping[str, Any]) -> None:
        self._documents, self._merger = documents, EntryMerger.of_entries(choices, depth=2)
        self._lists: dict[str, RowMerge] = {}
        self._sections = {section: self._keyed(section) for section in _SECTIONS}

    def result(self) -> MergedRulebook:
        for side in self._documents:
            keys = {rule["id"]: key for key, rule in self._sections["rules"][side].items()}
            for section in ("rules", "scenarios"):
                self._sections[section][side] = _with_rule_references(self._sections[section][side], keys)
            keys = {clause["id"]: key for key, clause in self._sections["policy"][side].items()}
            for section in CITING_SECTIONS:
                self._sections[section][side] = with_citations(section, self._sections[section][side], keys)
        sources = self._documents.values()
        base, mine, theirs = ({k: v for k, v in source.items() if k not in _SECTIONS} for source in sources)
        document = self._merger.value(base, mine, theirs, ("settings", ""))
        merged = {section: self._merged(section) for section in _SECTIONS}
        ids = {key: rule["id"] for rules in self._sections["rules"].values() for key, rule in rules.items()}
        ids |= {key: rule["id"] for key, rule in merged["rules"].items()}
        for section in ("rules", "scenarios"):
            merged[section] = _with_rule_references(merged[section], ids)
        merged["policy"] = settled_clauses(merged, self._sections)
        self._lists["policy"].make_ids_unique(merged["policy"])
        ids = {key: clause["id"] for key, clause in merged["policy"].items()}
        merged |= {section: with_citations(section, merged[section], ids) for section in CITING_SECTIONS}
        origins = {}
        for section in LISTED_SECTIONS:
            places = {key: index for index, key in enumerate(self._sections[section]["mine"])}
            origins[section] = [places.get(key) for key in merged[section]]
        document = document | {s: list(e.values()) if s in LISTED_SECTIONS else e for s, e in merged.items()}
        found = self._merger.result
        differences, unsettled = ([*map(self._labelled, some)] for some in (found.differences, found.open))
        return MergedRulebook(document, differences, unsettled, origins, self._notes())

    def _keyed(self, section: str) -> dict[str, Entries]:
        if section in NAMED_SECTIONS:
            return {side: document.get(section, {}) for side, document in self._documents.items()}
        lists = {side: document.get(section, []) for side, document in self._documents.items()}
        self._lists[section] = RowMerge(self._merger, (section,), lists, has_ids=section in _WITH_IDS)
        return self._lists[section].sides

    def _merged(self, section: str) -> Entries:
        if section in NAMED_SECTIONS:
            base, mine, theirs = self._sections[section].values()
            return self._merger.items(base, mine, theirs, (section,))
        return self._lists[section].merged((ORDER,) if section == "rules" else ())

    def _notes(self) -> list[str]:
        return [
            f"Both sides have a {describe_place((section, old))}. Both are kept, and one becomes {new}."
            for section, rows in self._lists.items()
            for old, new in rows.renumbered
        ]

    def _labelled(self, difference: Difference) -> Difference:
        if difference.path == (ORDER,):
            return replace(difference, label="the order of the rules")
        section, key, *below = difference.path
        label = "the settings"
        if section != "settings":
            sides = self._sections[section]
            entry = next(sides[side][key] for side in ("theirs", "mine", "base") if key in sides[side])
            name = (
                key if section in NAMED_SECTIONS else entry.get("id") or entry.get("name") or "with no name"
            )
            label = describe_place((section, name))
            label += f" ({entry['name']})" if entry.get("name", name) != name else ""
        if section == "tables" and below == [ORDER]:
            below = ["the order of its rows"]
        elif section == "tables" and below[:1] == ["rows"]:
            label += f", row {below[1].removeprefix(NEW).splitlines()[0]}"
            below = below[2:]
        words = [part for part in below[below[:1] == ["when"] :] if not part.startswith(NEW)]
        return replace(difference, label=f"{label}: {' '.join(words)}" if words else label)


def _with_rule_references(entries: Entries, names: Mapping[str, str]) -> Entries:
    """Rules or scenarios, with each mention of a rule replaced by what `names` has for it."""
    result = {}
    for key, entry in entries.items():
        result[key] = copied(entry) if any(_rule_references(entry)) else entry
        for mention in _rule_references(result[key]):
            mention["rule"] = names.get(mention["rule"], mention["rule"])
    return result


def _rule_references(entry: Data) -> Iterator[Data]:
    expected = [case.get("expect", {}) for case in (entry, *entry.get("turns", ()))]
    return (part for part in (*entry.get("overrides", ()), *expected) if part.get("rule"))
