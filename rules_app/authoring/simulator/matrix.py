"""The matrix: which rule wins for each intent and each combination of some fields. Prechecks are ignored."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Context, Decimal
from itertools import product
from math import ceil, floor, prod
from typing import Any

from rules_app import engine
from rules_app.authoring.grid.columns import words_for_values
from rules_app.errors import Refused

from .decisions import tone_of

MAX_CELLS = 5000
VARY = "vary"
_CELLS_AT_FIRST = 150
_FEWEST_AT_FIRST = 16
_EXACT = Context(prec=1000)


@dataclass(frozen=True)
class Axis:
    """A field that the rules test. `chosen` is `VARY`, or the text of the one value that it is fixed at.

    It is empty if the user has left the choice to each intent.
    """

    name: str
    label: str
    values: dict[str, Any]
    chosen: str
    words: dict[Any, str]

    @property
    def offered(self) -> list[tuple[str, str]]:
        texts = dict.fromkeys([*list(self.values)[:200], *[self.chosen] * (self.chosen not in (VARY, ""))])
        return [(text, self.shown(self.values[text])) for text in texts]

    @property
    def held(self) -> str:
        return self.shown(self.values[self.chosen])

    def shown(self, value: Any) -> str:
        return "no value" if value is None else self.words.get(value) or engine.format_list([value])

    @property
    def used(self) -> list[Any]:
        return list(self.values.values()) if self.chosen == VARY else [self.values[self.chosen]]


@dataclass(frozen=True)
class Outcome:
    rule: engine.Rule | None
    facts: dict[str, Any]
    action: str = ""

    @property
    def tone(self) -> str:
        if self.rule is None:
            return tone_of("reply", "no_match")
        instruction = self.rule.instruction
        return tone_of(instruction.outcome, instruction.action.replies_with or "matched")


@dataclass(frozen=True)
class IntentMatrix:
    """The outcomes for one intent, over the fields that its rules test, including rules for several intents.

    Each row has the varied values as text, and the outcome.
    """

    intent: str | None
    title: str
    axes: list[Axis]
    rows: list[tuple[list[str], Outcome]]

    @property
    def varied(self) -> list[Axis]:
        return [axis for axis in self.axes if axis.chosen == VARY]

    @property
    def fixed(self) -> list[Axis]:
        return [axis for axis in self.axes if axis.chosen != VARY]


def menus_of(rulebook: engine.Rulebook, intent: str | None, choices: Mapping[str, str]) -> list[Axis]:
    """An axis for each field that is tested for an intent, or for any, as the user has chosen it."""
    menus = []
    for name, cells in _cells(rulebook, intent).items():
        values, chosen = _texts(rulebook, name, cells), choices.get(name, "")
        words = words_for_values(rulebook.catalog.fields[name])
        menus.append(
            Axis(name, rulebook.catalog.label_of(name), values, chosen * (chosen in (VARY, *values)), words)
        )
    return menus


def matrices(rulebook: engine.Rulebook, only: str | None, menus: list[Axis]) -> list[IntentMatrix]:
    """The matrix of the intent `only`, or of each intent."""
    intents: list[str | None] = [only] if only else [*rulebook.intent_names] or [None]
    room = min(max(_FEWEST_AT_FIRST, _CELLS_AT_FIRST // len(intents)), MAX_CELLS // len(intents))
    axes = {intent: _axes(rulebook, intent, menus, room) for intent in intents}
    if (size := sum(prod(len(axis.used) for axis in its) for its in axes.values())) > MAX_CELLS:
        raise Refused(
            f"That is {size:,} combinations; the limit is {MAX_CELLS:,}. Vary fewer fields or intents."
        )
    catalog = rulebook.catalog
    samples = {name: engine.sample(name, [spec]) for name, spec in catalog.fields.items()}
    found = []
    for intent, its in axes.items():
        found.append(
            IntentMatrix(intent, catalog.intent_label(intent) if intent else "Every request", its, [])
        )
        for combination in product(*(axis.used for axis in its)):
            held = {axis.name: value for axis, value in zip(its, combination, strict=True)}
            varied = [axis.shown(held[axis.name]) for axis in found[-1].varied]
            facts = {"intent": intent} | held if intent else held
            found[-1].rows.append((varied, _outcome(rulebook, facts, samples)))
    return found


def _axes(rulebook: engine.Rulebook, intent: str | None, menus: list[Axis], room: int) -> list[Axis]:
    """Of the fields that the user has left open, the rightmost vary, as many as fit in `room` rows."""
    tested = _cells(rulebook, intent)
    own = [
        menu if menu.chosen not in (VARY, "") else replace(menu, values=_texts(rulebook, menu.name, cells))
        for menu in menus
        if (cells := tested.get(menu.name))
    ]
    axes, size = [], prod(len(axis.values) for axis in own if axis.chosen == VARY)
    for axis in reversed(own):
        chosen = axis.chosen
        if not chosen and size * len(axis.values) <= room:
            chosen, size = VARY, size * len(axis.values)
        axes.append(replace(axis, chosen=chosen or _default_value(axis.values, tested[axis.name])))
    return axes[::-1]


def _cells(rulebook: engine.Rulebook, intent: str | None) -> dict[str, list[tuple[engine.Rule, engine.Cell]]]:
    """For each field that an intent's rules test, those rules with their cells."""
    rules = rulebook.rules_for(intent)
    names = (name for name in rulebook.columns_for(intent) if name != "intent")
    return {name: [(rule, rule.cells[name]) for rule in rules if name in rule.cells] for name in names}


def _texts(
    rulebook: engine.Rulebook, name: str, cells: list[tuple[engine.Rule, engine.Cell]]
) -> dict[str, Any]:
    to_try = _values(rulebook.catalog.fields[name], [cell for _, cell in cells])
    return {f"= {engine.format_list([value])}": value for value in to_try}


def _outcome(rulebook: engine.Rulebook, facts: dict[str, Any], samples: dict[str, Any]) -> Outcome:
    """Find the winning rule, and add sample values for its action so that it fires in the simulator too."""
    if (rule := rulebook.winner(facts)) is None:
        return Outcome(None, facts)
    needed = {name: samples[name] for name in rule.instruction.needs}
    return Outcome(rule, needed | facts, rulebook.catalog.action_label(rule.instruction.action.name))


def _default_value(values: dict[str, Any], cells: list[tuple[engine.Rule, engine.Cell]]) -> str:
    """The value for a fixed field: the one that most favours rules that act over rules that only reply."""
    sampled = cells[:200]

    def favour(text: str) -> int:
        matching = (rule for rule, cell in sampled if cell.matches(values[text]))
        return sum(-1 if rule.instruction.action.built_in else 1 for rule in matching)

    return max(list(values)[:200], key=favour)


def _values(spec: engine.FieldSpec, cells: list[engine.Cell]) -> list[Any]:
    """The values to try for a field, chosen so that each of its cells both matches and misses."""
    terms = [term for cell in cells for term in cell.terms if term is not None]
    values: list[Any]
    if spec.is_ordered:
        ends = ((term.low, term.high) if isinstance(term, engine.Range) else (term,) for term in terms)
        bounds = {end for pair in ends for end in pair if end is not None}
        values = sorted(set(_boundary_values(spec, bounds))) or ["2026-01-01" if spec.type == "date" else 0]
    elif spec.type == "string":
        others = ("anything else" + "!" * n for n in range(len(terms) + 1))
        values = [*dict.fromkeys(terms), next(text for text in others if text not in terms)]
    else:
        values = [True, False] if spec.type == "boolean" else list(spec.values)
    return values + [None] * spec.optional


def _boundary_values(spec: engine.FieldSpec, bounds: set[Any]) -> Iterator[Any]:
    """Each bound, and the nearest value on either side of it."""
    if spec.type == "date":
        days = {date.fromisoformat(bound).toordinal() + step for bound in bounds for step in (-1, 0, 1)}
        yield from (date.fromordinal(day).isoformat() for day in days if 1 <= day <= date.max.toordinal())
    elif spec.type == "integer":
        yield from (number for bound in bounds for number in range(ceil(bound) - 1, floor(bound) + 2))
    else:
        places = max([2, *(-int(Decimal(bound).as_tuple().exponent) for bound in bounds)])
        step = Decimal(1).scaleb(-places)
        for bound in bounds:
            yield from (bound, _EXACT.subtract(bound, step), _EXACT.add(bound, step))
