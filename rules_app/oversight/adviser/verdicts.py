"""The recent examples, sorted under the live rules that would hold them today."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from rules_app import engine
from rules_app.models.adviser import Example

CONSIDERED = 2000

_MOST_KINDS = 12
_RECENT = 50


@dataclass(frozen=True)
class Verdict:
    example: Example
    values: dict[str, Any]


def verdicts_by_rule(agent_id: int, rulebook: engine.Rulebook) -> dict[str, list[Verdict]]:
    """From old to new."""
    examples = Example.objects.filter(agent_id=agent_id, retired_by="").defer("text", "explanation")
    places = {rule.id: place for place, rule in enumerate(rulebook.rules)}
    held = defaultdict(list)
    for example in reversed(examples.order_by("-pk")[:CONSIDERED]):
        values = _typed(rulebook.catalog, example.values)
        rule = _holder(rulebook, places, example, values)
        if rule and "approval" in rule.instruction.requires and _does(rule, example.action):
            held[rule.id].append(Verdict(example, values))
    return held


def fields_to_test(rulebook: engine.Rulebook, verdicts: list[Verdict]) -> dict[str, bool]:
    """Those that a new rule may test, and whether each is a number.

    Not a date, which will not recur; not free text; and none that most recent requests have lacked.
    """
    columns, recent, fields = rulebook.columns_for(None), verdicts[-_RECENT:], {}
    for name, spec in rulebook.catalog.fields.items():
        if spec.type == "date" or 2 * sum(name in one.values for one in recent) < len(recent):
            continue
        is_free = spec.source == "user" and name not in columns
        kinds = {one.values.get(name) for one in verdicts}
        if spec.type != "string" or (not is_free and len(kinds) <= _MOST_KINDS):
            fields[name] = spec.type in ("number", "integer")
    return fields


def is_masked(spec: engine.FieldSpec) -> bool:
    return spec.sensitive or spec.subject


def _typed(catalog: engine.Catalog, facts: dict[str, Any]) -> dict[str, Any]:
    """Under today's names, without what is masked or no longer fits its field."""
    values = {}
    for name, spec in catalog.fields.items():
        known = next((one for one in (name, *spec.formerly) if one in facts), None)
        if known is None or not spec.is_scalar or is_masked(spec) or "[masked:" in str(facts[known]):
            continue
        try:
            absent = facts[known] is None and spec.optional
            values[name] = None if absent else engine.check_value(spec, facts[known])
        except engine.InvalidValue:
            continue
    return values


def _holder(
    rulebook: engine.Rulebook, places: dict[str, int], example: Example, values: dict[str, Any]
) -> engine.Rule | None:
    """A cell on a masked field cannot be tried, so it is taken to match in the rule that did hold it."""
    winner = rulebook.winner(values)
    if example.rule in places and (winner is None or places[winner.id] > places[example.rule]):
        own, fields = rulebook.rules[places[example.rule]], rulebook.catalog.fields
        tried = {name: cell for name, cell in own.cells.items() if not is_masked(fields[name])}
        if not own.spec.disabled and all(
            name in values and tried[name].matches(values[name]) for name in tried
        ):
            return own
    return winner


def _does(rule: engine.Rule, action: str) -> bool:
    return action in (rule.instruction.action.name, *rule.instruction.action.spec.formerly)
