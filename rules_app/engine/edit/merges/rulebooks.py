"""The three-way merge of two rulebook documents, by cell and by input."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import count
from typing import Any

from ...parse.document import LISTED_SECTIONS, MAX_NAME_LENGTH, NAMED_SECTIONS
from ...problems import describe_place
from ..renames import Data
from .clauses import CITING_SECTIONS, settled_clauses, with_citations
from .lists import NEW, Likeness, both_orders, content, keyed, numbered, pair, pair_by_content, within
from .names import WasRenamed
from .shared_names import SharedNames
from .values import ABSENT, Difference, Merged, Merger, completed, same

_SECTIONS = (*NAMED_SECTIONS, *LISTED_SECTIONS)
_WITH_IDS = ("rules", "scoring", "policy")
_SIDES = ("mine", "theirs")
_ORDER = ("order",)
# A row whose id was changed, as when a sheet is numbered afresh, is still the same row.
_ROW_LIKENESSES: list[Likeness] = [
    content,
    lambda row: row.get("name") and (row["id"], row["name"]),
    lambda row: content(row, without="id"),
    lambda row: row.get("name") or row.get("text"),
    lambda row: row["id"],
]

Entries = dict[str, Data]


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
        self._documents, self._merger = documents, Merger.of_entries(choices, depth=2)
        self._notes: list[str] = []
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
        self._make_ids_unique("policy", merged["policy"])
        ids = {key: clause["id"] for key, clause in merged["policy"].items()}
        merged |= {section: with_citations(section, merged[section], ids) for section in CITING_SECTIONS}
        origins = {}
        for section in LISTED_SECTIONS:
            places = {key: index for index, key in enumerate(self._sections[section]["mine"])}
            origins[section] = [places.get(key) for key in merged[section]]
        document = document | {s: list(e.values()) if s in LISTED_SECTIONS else e for s, e in merged.items()}
        found = self._merger.result
        differences, unsettled = ([*map(self._labelled, some)] for some in (found.differences, found.open))
        return MergedRulebook(document, differences, unsettled, origins, self._notes)

    def _keyed(self, section: str) -> dict[str, Entries]:
        if section in NAMED_SECTIONS:
            return {side: document.get(section, {}) for side, document in self._documents.items()}
        base = self._documents["base"].get(section, [])
        has_ids = section in _WITH_IDS
        sides = {"base": {row["id"]: row for row in base} if has_ids else numbered(base)}
        for side in _SIDES:
            entries = self._documents[side].get(section, [])
            pairs = pair(base, entries, _ROW_LIKENESSES) if has_ids else pair_by_content(base, entries)
            sides[side] = keyed(entries, pairs, list(sides["base"]), _name)
        sides["mine"] = self._align_additions(section, sides)
        return sides

    def _align_additions(self, section: str, sides: dict[str, Entries]) -> Entries:
        """My entries, keyed so that an entry that both sides added has the same key as theirs."""
        base, theirs, mine = sides["base"], sides["theirs"], {}
        my_keys, their_keys = ([key for key in sides[side] if key not in base] for side in _SIDES)
        additions = [theirs[key] for key in their_keys], [sides["mine"][key] for key in my_keys]
        twins = pair(*additions, [content, lambda entry: content(entry, without="id")])
        matched = {my_keys[index]: their_keys[twin] for index, twin in twins.items()}
        taken = set(matched.values())
        for key, entry in sides["mine"].items():
            if key in matched:
                mine[matched[key]] = entry
            elif key in base or key not in theirs:
                mine[key] = entry
            else:
                clash = Difference((section, key), ABSENT, entry, theirs[key], can_keep_both=True)
                is_another = key in taken or _plainly_differ(entry, theirs[key])
                chosen = "both" if is_another else self._merger.choose(clash)
                if chosen == "both":
                    mine[f"{key}\nmine"] = entry
                else:
                    mine[key] = theirs[key] = entry if chosen == "mine" else theirs[key]
        return mine

    def _merged(self, section: str) -> Entries:
        base, mine, theirs = self._sections[section].values()
        if section in _WITH_IDS:
            # A row that both sides added takes its id from `theirs`.
            mine = mine | {k: mine[k] | {"id": theirs[k]["id"]} for k in (mine.keys() & theirs) - {*base}}
        merged = self._merger.items(base, mine, theirs, (section,))
        if section == "rules":
            merged = {key: merged[key] for key in self._rule_order(merged)}
        if section in _WITH_IDS:
            self._make_ids_unique(section, merged)
        return merged

    def _rule_order(self, merged: Entries) -> list[str]:
        """The merged order of the rules. The first match wins, so conflicting moves are a clash."""
        rules = self._sections["rules"]
        common = {key for key in merged if all(key in side for side in rules.values())}
        base, mine, theirs = (within(side, common) for side in rules.values())
        if mine == theirs:
            return list(merged)
        if (both := both_orders(base, mine, theirs)) not in (None, mine):
            base, theirs = mine, both or []
        elif both == mine:
            base = theirs
        differing = [index for index, key in enumerate(mine) if not base[index] == key == theirs[index]]
        shown = [order[differing[0] : differing[-1] + 1] for order in (base, mine, theirs)]
        chosen = self._merger.choose(Difference(_ORDER, shown[0], shown[1], shown[2]))
        order = mine if chosen == "mine" else theirs
        return completed(order, within(rules["mine"], merged), within(rules["theirs"], merged))

    def _make_ids_unique(self, section: str, rows: Entries) -> None:
        """Give a new id to a row whose id another row also has. The row from `theirs` keeps the id."""
        sides = self._sections[section]
        owners = {row["id"]: key for key, row in rows.items()}
        owners |= {
            row["id"]: key for key, row in sides["theirs"].items() if rows.get(key, {}).get("id") == row["id"]
        }
        used = {row["id"] for side in sides.values() for row in side.values()}
        for key, row in rows.items():
            if owners[row["id"]] != key:
                stem = re.sub(r"[0-9]+\Z", "", row["id"])[: MAX_NAME_LENGTH - 10]
                start = int(row["id"][len(stem) :]) if row["id"][len(stem) :].isdecimal() else 2
                free = next(candidate for n in count(start) if (candidate := f"{stem}{n}") not in used)
                used.add(free)
                rows[key] = row | {"id": free}
                place = describe_place((section, row["id"]))
                self._notes.append(f"Both sides have a {place}. Both are kept, and one becomes {free}.")

    def _labelled(self, difference: Difference) -> Difference:
        if difference.path == _ORDER:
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
        words = [part for part in below[below[:1] == ["when"] :] if not part.startswith(NEW)]
        return replace(difference, label=f"{label}: {' '.join(words)}" if words else label)


def _name(entry: Data) -> str:
    return str(entry.get("id") or entry.get("name") or content(entry))


def _plainly_differ(mine: Data, theirs: Data) -> bool:
    """Whether two added rows share an id by chance, as when two people each take the next free id."""
    if "text" in mine:
        return SequenceMatcher(None, mine["text"].split(), theirs["text"].split()).ratio() < 0.6
    named = mine.get("name") and theirs.get("name")
    return bool(named) and not any(same(mine.get(key), theirs.get(key)) for key in ("name", "when"))


def _with_rule_references(entries: Entries, names: Mapping[str, str]) -> Entries:
    """Rules or scenarios, with each mention of a rule replaced by what `names` has for it."""
    result = {}
    for key, entry in entries.items():
        result[key] = deepcopy(entry) if any(_rule_references(entry)) else entry
        for mention in _rule_references(result[key]):
            mention["rule"] = names.get(mention["rule"], mention["rule"])
    return result


def _rule_references(entry: Data) -> Iterator[Data]:
    expected = [case.get("expect", {}) for case in (entry, *entry.get("turns", ()))]
    return (part for part in (*entry.get("overrides", ()), *expected) if part.get("rule"))
