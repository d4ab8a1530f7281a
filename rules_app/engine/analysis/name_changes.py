"""The consequences of a rename: for callers, and for `history`, which follows only names in `formerly`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..compile.catalog import Catalog
from ..rulebook import Rulebook
from .catalog_changes import DependentRules
from .changes import Change
from .phrases import action_title, heading, listing
from .renames import Renames, former_names


def name_changes(renames: Renames, new: Rulebook) -> Iterator[Change]:
    old, dependents = renames.old.catalog, DependentRules(renames.old, new)

    def change(section: str, name: str, words: str, loosens: bool, key: str, *sides: object) -> Change:
        noun = section.removesuffix("s")
        before, after = ({key: side} for side in sides)
        message = f"{heading(noun, name, new.catalog, old)}: {words}."
        rules = dependents.of(noun, name, key, *sides)
        return Change("catalog", message, loosens, rules, before, after, subject=f"{noun} {name}")

    for (section, name), was in renames.was.items():
        seen = _visible_to_callers(section, name, old, new.catalog)
        risks = _risks(section, name, renames, new.catalog)
        words = "; ".join([f"it is renamed from `{was}` to `{name}`", *seen, *risks])
        yield replace(change(section, name, words, bool(risks), "name", was, name), cosmetic=not seen + risks)
    if not old.reads_history:
        return
    for section in ("fields", "actions"):
        before, after = former_names(old, section), former_names(new.catalog, section)
        for name, formerly in before.items():
            if name in after:
                known = {*before, renames.was.get((section, name))}
                lost = [former for former in formerly if former not in after[name]]
                gained = [former for former in after[name] if former not in formerly and former not in known]
                if words := _history_effect(lost, gained):
                    yield change(section, name, words, bool(lost), "formerly", formerly, after[name])
            elif section == "actions":
                words = "it is removed with no successor, so its past runs no longer count in history"
                yield change(section, name, words, True, "name", name, None)


def _visible_to_callers(section: str, name: str, old: Catalog, new: Catalog) -> list[str]:
    """Phrases that say where callers see the new name."""
    if section == "actions":
        return ["decisions carry the new name"]
    if section == "lookups":
        return ["input that supplies its result must use the new name"]
    spec = new.fields[name]
    actions = [*old.actions.values(), *new.actions.values()]
    receivers = {action.name: action_title(action) for action in actions if name in action.spec.params}
    seen = [f"it is sent to {listing(receivers.values())} under the new name"] if receivers else []
    how = {"context": "in their context", "user": "as a tool's argument", "state": "as a fact"}[spec.source]
    return seen if name in new.computed else [*seen, f"callers must use the new name {how}"]


def _risks(section: str, name: str, renames: Renames, new: Catalog) -> list[str]:
    """Phrases that say how the rename alone could disable a safeguard."""
    sources = " ".join(reader.source for reader in new.history_readers)
    risks = []
    if re.search(rf"""["']{re.escape(renames.was[section, name])}["']""", sources):
        risks.append("an expression still looks for the old name in history")
    if section == "fields":
        spec = new.fields[name]
        if spec.source == "context" and spec.optional:
            risks.append("it is null for a caller that still sends the old one")
        if name in renames.guessed and re.search(rf"\.(params|facts)\.\??{re.escape(name)}\b", sources):
            risks.append("history has past values under the old name, which `formerly` does not list")
    return risks


def _history_effect(lost: list[str], gained: list[str]) -> str:
    return "; ".join(
        f"what history recorded under {listing(f'`{name}`' for name in names)} {counts} for it"
        for names, counts in ((lost, "no longer counts"), (gained, "now counts"))
        if names
    )
