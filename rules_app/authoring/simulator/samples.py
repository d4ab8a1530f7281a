"""The customers and opening messages that the chat offers, taken from a version's scenarios."""

import re
from dataclasses import dataclass, field
from typing import Any

from rules_app import engine
from rules_app.gate.simulation.inputs import best_sample
from rules_app.store.versions import Data

MAX_CUSTOMERS = 6
MAX_OPENERS = 8

# The parts of a scenario that a chat takes over. The rest comes from its messages.
_SETTING = ("context", "state", "facts", "now", "history")


@dataclass(frozen=True)
class Opener:
    """A first message, with its scenario's name and situation, and what to answer if asked for a field."""

    message: str
    intent: str
    scenario: str
    line: Data
    answers: dict[str, str]


@dataclass
class SampleCustomer:
    """Whoever the scenarios with one `context` are about. `line` has the fullest state among them."""

    label: str
    line: Data
    openers: list[Opener] = field(default_factory=list)


def sample_customers(rulebook: engine.Rulebook) -> list[SampleCustomer]:
    """The customers, those with the most scenarios first, and those who are signed in before the rest."""
    catalog = rulebook.catalog
    by_context: dict[str, list[engine.Scenario]] = {}
    for scenario in rulebook.scenarios:
        key = engine.dump_json(_given(scenario).get("context") or {}, sort_keys=True)
        by_context.setdefault(key, []).append(scenario)
    groups = sorted(by_context.values(), key=lambda own: (not _given(own[0]).get("context"), -len(own)))
    customers = []
    for own in groups[:MAX_CUSTOMERS]:
        best = best_sample(catalog, map(_given, own), catalog.fields)
        line = {key: best[key] for key in ("context", "state") if best.get(key)}
        customers.append(SampleCustomer(_label(catalog, line), line, _openers(catalog, own, line)))
    return customers


def sample_subject(rulebook: engine.Rulebook) -> Any:
    """The id of the first sample customer who has one, or None."""
    contexts = (one.line.get("context", {}) for one in sample_customers(rulebook))
    return next(filter(None, (context.get(rulebook.catalog.subject) for context in contexts)), None)


def _given(scenario: engine.Scenario) -> Data:
    return scenario.steps[0].spec.given


def _label(catalog: engine.Catalog, line: Data) -> str:
    parts = [
        engine.in_words(value)
        if name == catalog.subject
        else f"{catalog.label_of(name)}: {engine.in_words(value)}"
        for name, value in line.get("context", {}).items()
        if value not in (None, "")
    ]
    return ", ".join(parts) or ("Not signed in" if catalog.subject else "Anyone")


def _openers(catalog: engine.Catalog, scenarios: list[engine.Scenario], usual: Data) -> list[Opener]:
    """One for each intent, from a scenario in which an action is held or runs if there is one."""
    rank: dict[Any, int] = {"hold": 0, "execute": 1}
    by_intent: dict[str | None, Opener] = {}
    for scenario in sorted(scenarios, key=lambda one: rank.get(one.steps[-1].spec.expect.outcome, 2)):
        given, situation = _given(scenario), scenario.steps[0].situation
        intent = catalog.aliases.get(situation.intent or "", situation.intent)
        if intent and intent not in by_intent:
            written = scenario.spec.turns[0].message if scenario.spec.turns else ""
            line = usual | {key: given[key] for key in _SETTING if given.get(key)}
            answers = _answers(catalog, scenario)
            message = written or _message(catalog, intent, answers)
            by_intent[intent] = Opener(message, intent, scenario.spec.name, line, answers)
    return list(by_intent.values())[:MAX_OPENERS]


def _answers(catalog: engine.Catalog, scenario: engine.Scenario) -> dict[str, str]:
    """The values that the scenario's customer gives, as they would type them."""
    return {
        name: text.replace("_", " ") if spec.type == "enum" else text
        for step in reversed(scenario.steps)
        for name, value in (step.spec.given.get("entities") or {}).items()
        if value is not None and (spec := catalog.fields.get(name))
        for text in [" ".join(engine.in_words(value).split())]
    }


def _message(catalog: engine.Catalog, intent: str, answers: dict[str, str]) -> str:
    """An example of the intent, and then the values that have a pattern, which need no words around them.

    An example with a digit may name an order of its own. One in the console's language comes first.
    """
    examples = catalog.intents[intent].examples if intent in catalog.intents else []
    usable = sorted((one for one in examples if not re.search(r"\d", one)), key=lambda one: not one.isascii())
    values = [text for name, text in answers.items() if catalog.fields[name].pattern]
    opening = usable[0] if usable else catalog.intent_label(intent)
    return ", ".join([opening[:1].upper() + opening[1:], *values])
