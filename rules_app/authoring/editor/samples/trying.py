"""An expression's value on the lookups' samples."""

from decimal import Decimal
from typing import Any

from rules_app import engine
from rules_app.engine import recipes
from rules_app.gate.simulation.decisions import situation_now
from rules_app.gate.simulation.inputs import best_sample

_SHOWN_PLACES = 4
_TAKEN_FROM_A_SCENARIO = ("intent", "entities", "context", "state")


def on_the_sample(rulebook: engine.Rulebook, expression: engine.Expression, *, is_test: bool) -> str:
    """A sentence with the value. What the samples do not give comes from the scenario that has most of it."""
    catalog = rulebook.catalog
    names = catalog.closure(expression.reads)
    lines = (step.spec.given for scenario in rulebook.scenarios for step in scenario.steps)
    given = best_sample(catalog, lines, names)
    facts = rulebook.facts(situation_now(rulebook, {key: given.get(key) for key in _TAKEN_FROM_A_SCENARIO}))
    for name in names:
        if (lookup := catalog.lookups.get(name)) and lookup.spec.sample is not None:
            _assume_sample(facts, name)
    try:
        value = facts.evaluate(expression)
    except engine.ExpressionError as error:
        return f"On the sample it cannot be worked out: {error}."
    if isinstance(value, engine.Gap):
        if bare := [
            name
            for name in names
            if name in catalog.lookups
            and name not in facts.values
            and catalog.lookups[name].spec.sample is None
        ]:
            return f"To see its value, give the lookup {bare[0]} a sample."
        if value.unavailable or facts.absent:
            return f"On the sample it has no value: {value.why}."
        return f"Its value depends on {engine.in_words([catalog.label_of(name) for name in value.roots])}."
    lead = "With no past actions" if "history" in names else "On the sample"
    if is_test:
        return f"{lead} it {'passes' if value is True else 'fails'}."
    return f"{lead} it is {_shown(value)}." if value is not None else f"{lead} it has no value."


def _assume_sample(facts: engine.Facts, name: str) -> None:
    lookup = facts.catalog.lookups[name]
    if not lookup.each:
        facts.values[name] = lookup.spec.sample
        return
    try:
        elements = facts.evaluate(lookup.each)
    except engine.ExpressionError:
        return
    if isinstance(elements, list):
        by_element = {engine.show_value(element): lookup.spec.sample for element in elements}
        is_map = recipes.Shapes(facts.catalog).names[name].type == "map"
        facts.values[name] = by_element if is_map else [lookup.spec.sample] * len(elements)


def _shown(value: Any) -> str:
    if isinstance(value, Decimal) and value.is_finite():
        digits = format(value, "f")
        whole, _, fraction = digits.partition(".")
        return f"{whole}.{fraction[:2]}…" if len(fraction) > _SHOWN_PLACES else digits.removesuffix(".0")
    try:
        return (
            engine.in_quotes(value)
            if isinstance(value, str)
            else engine.in_words(engine.check_plain(value)).strip()
        )
    except engine.InvalidValue:  # A time or a duration.
        return str(value)
