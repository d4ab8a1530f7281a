"""Keeping citations right in a merge, whatever either side did to the clauses that they name."""

from collections import Counter
from collections.abc import Mapping

from ...compile.citations import all_citing_parts, with_citing_parts
from ..renames import Data

CITING_SECTIONS = ("rules", "tables", "actions")


def with_citations(section: str, entries: dict[str, Data], names: Mapping[str, str]) -> dict[str, Data]:
    """The entries, with each citation replaced by what `names` has for it."""
    if not names:
        return entries

    def renamed(part: Data) -> Data:
        return (
            part | {"cites": [names.get(name, name) for name in part["cites"]]} if "cites" in part else part
        )

    return {key: with_citing_parts(section, entry, renamed) for key, entry in entries.items()}


def settled_clauses(merged: Mapping[str, dict[str, Data]], sections: Mapping[str, dict[str, Data]]) -> Data:
    """The merged clauses by key. `sections` has each section's `base`, `mine` and `theirs`.

    A clause that one side deleted and the other cites comes back as withdrawn. One that a side cited or
    confirmed while the other reworded it needs review.
    """
    clauses, sides = dict(merged["policy"]), sections["policy"]
    cited = _cited({section: merged[section] for section in CITING_SECTIONS})
    by_side = {side: _cited({name: sections[name][side] for name in CITING_SECTIONS}) for side in sides}
    for side in ("theirs", "mine"):
        for key, seen in sides[side].items():
            if key not in cited:
                continue
            clause = clauses.setdefault(key, seen | {"withdrawn": True})
            was_confirmed = seen.get("confirmed") != sides["base"].get(key, {}).get("confirmed")
            relied_on_it = was_confirmed or by_side[side][key] > by_side["base"][key]
            if relied_on_it and clause["text"] != seen["text"] and not clause.get("was"):
                clauses[key] = clause | {"was": seen["text"]}
    return clauses


def _cited(document: Data) -> Counter[str]:
    return Counter(name for part in all_citing_parts(document) for name in part.get("cites", ()))
