"""A rulebook's intents, and the values that each of them can use."""

import re
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from rules_app.engine import BUILT_IN_ACTIONS, Rule, Rulebook

from .text import fold


@dataclass(frozen=True)
class Intent:
    """`fields` are the `user` fields that its rules and actions read. Unless it `acts`, it only speaks.

    `labels` are those of its actions that have an effect.
    """

    name: str
    description: str
    aliases: tuple[str, ...]
    examples: tuple[str, ...]
    fields: tuple[str, ...]
    has_effect: bool
    acts: bool
    labels: tuple[str, ...] = ()


_found: WeakKeyDictionary[Rulebook, dict[str, Intent]] = WeakKeyDictionary()


def intents_of(rulebook: Rulebook) -> dict[str, Intent]:
    if rulebook not in _found:
        _found[rulebook] = {name: _intent(rulebook, name) for name in rulebook.intent_names}
    return _found[rulebook]


def resolve_intent(rulebook: Rulebook, name: str) -> str | None:
    """The intent that a name or an alias means, in any case and spacing."""
    meanings = rulebook.catalog.aliases or {known: known for known in intents_of(rulebook)}
    if name in meanings:
        return meanings[name]
    close = {intent for known, intent in meanings.items() if squash(known) == squash(name)}
    return close.pop() if len(close) == 1 else None


def squash(name: str) -> str:
    return re.sub(r"[\s_.-]", "", fold(name))


def _intent(rulebook: Rulebook, name: str) -> Intent:
    rules = [rule for rule in rulebook.rules if not rule.spec.disabled and _applies(rule, name)]
    read = set(rulebook.catalog.closure({field for rule in rules for field in _reads(rule)}))
    spec = rulebook.catalog.intents.get(name)
    return Intent(
        name,
        description=spec.description if spec else "",
        aliases=tuple(spec.aliases if spec else ()),
        examples=tuple(spec.examples if spec else ()),
        fields=tuple(field for field in rulebook.catalog.user_fields if field in read),
        has_effect=any(rule.instruction.action.effect for rule in rules),
        acts=any(rule.instruction.action.name not in BUILT_IN_ACTIONS for rule in rules),
        labels=tuple(rule.instruction.action.label for rule in rules if rule.instruction.action.effect),
    )


def _applies(rule: Rule, intent: str) -> bool:
    return "intent" not in rule.cells or rule.cells["intent"].matches(intent)


def _reads(rule: Rule) -> list[str]:
    checked = [name for check in rule.instruction.action.prechecks for name in check.expression.reads]
    return [*rule.cells, *rule.instruction.needs, *checked, *filter(None, [rule.asks])]
