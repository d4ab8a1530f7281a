"""A rulebook's intents as the language layer sees them, with the fields that each one reads."""

import re
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from rules_app.engine import Rulebook

from .text import fold


@dataclass(frozen=True)
class Intent:
    """One intent, and what its rules do.

    `fields` are the `user` fields that its rules read. `acts` is false if all its rules only reply. `labels`
    are the labels of its actions that have an effect. `title` is what to call it to a customer.
    """

    name: str
    description: str
    aliases: tuple[str, ...]
    examples: tuple[str, ...]
    fields: tuple[str, ...]
    has_effect: bool
    acts: bool
    labels: tuple[str, ...] = ()
    title: str = ""


_cache: WeakKeyDictionary[Rulebook, dict[str, Intent]] = WeakKeyDictionary()


def intents_of(rulebook: Rulebook) -> dict[str, Intent]:
    if rulebook not in _cache:
        _cache[rulebook] = {name: _intent(rulebook, name) for name in rulebook.intent_names}
    return _cache[rulebook]


def resolve_intent(rulebook: Rulebook, name: str) -> str | None:
    """The intent that a name or an alias means, in any case and spacing."""
    meanings = rulebook.catalog.aliases or {known: known for known in intents_of(rulebook)}
    if name in meanings:
        return meanings[name]
    close = {intent for known, intent in meanings.items() if squash(known) == squash(name)}
    return close.pop() if len(close) == 1 else None


def squash(name: str) -> str:
    """A name without its case, spaces and separators, for comparing spellings."""
    return re.sub(r"[\s_.-]", "", fold(name))


def _intent(rulebook: Rulebook, name: str) -> Intent:
    rules = [rule for rule in rulebook.enabled_rules if rule.applies_to(name)]
    named = {field for rule in rules for field in rule.reads}
    read = rulebook.reads_for(name).names.intersection(rulebook.catalog.closure(named))
    spec = rulebook.catalog.intents.get(name)
    titles = {rule.instruction.action.label for rule in rules if not rule.instruction.action.built_in}
    return Intent(
        name,
        description=spec.description if spec else "",
        aliases=tuple(spec.aliases if spec else ()),
        examples=tuple(spec.examples if spec else ()),
        fields=tuple(field for field in rulebook.catalog.user_fields if field in read),
        has_effect=any(rule.instruction.action.effect for rule in rules),
        acts=any(not rule.instruction.action.built_in for rule in rules),
        labels=tuple(rule.instruction.action.label for rule in rules if rule.instruction.action.effect),
        title=titles.pop() if len(titles) == 1 else name.replace("_", " "),
    )
