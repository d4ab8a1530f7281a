"""The matrix: which rule wins for every combination of intent and some fields. Prechecks are ignored."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Context, Decimal
from itertools import product
from math import ceil, floor, prod
from typing import Any

from rules_app import engine
from rules_app.errors import Refused

from .decisions import tone_of

MAX_CELLS = 5000
VARY = "vary"
_CELLS_AT_FIRST = 150
_EXACT = Context(prec=1000)


@dataclass(frozen=True)
class Axis:
    """A field that the rules test. `chosen` is `VARY`, or the text of the one value that it is fixed at."""

    name: str
    values: dict[str, Any]
    chosen: str

    @property
    def offered(self) -> list[str]:
        return list(dict.fromkeys([*list(self.values)[:200], *[self.chosen] * (self.chosen != VARY)]))

    @property
    def used(self) -> list[Any]:
        return list(self.values.values()) if self.chosen == VARY else [self.values[self.chosen]]


@dataclass(frozen=True)
class Outcome:
    rule: engine.Rule | None
    facts: dict[str, Any]

    @property
    def tone(self) -> str:
        if self.rule is None:
            return tone_of("reply", "no_match")
        instruction = self.rule.instruction
        return tone_of(instruction.outcome, instruction.action.replies_with or "matched")


def axes_of(rulebook: engine.Rulebook, intents: list[str], choices: Mapping[str, str]) -> list[Axis]:
    """An axis for each tested field. By default the rightmost vary, as many as keep the matrix small."""
    tested = rulebook.columns_for(intents[0] if len(intents) == 1 else None)
    axes, size = [], len(intents)
    for name in reversed([name for name in tested if name != "intent"]):
        enabled = (rule for rule in rulebook.rules if not rule.spec.disabled)
        cells = [(rule, rule.cells[name]) for rule in enabled if name in rule.cells]
        to_try = _values(rulebook.catalog.fields[name], [cell for _, cell in cells])
        values = {f"= {engine.format_list([value])}": value for value in to_try}
        chosen = choices.get(name, "")
        if not choices and size * len(values) <= _CELLS_AT_FIRST:
            chosen, size = VARY, size * len(values)
        if chosen != VARY and chosen not in values:
            chosen = _default_value(values, cells)
        axes.append(Axis(name, values, chosen))
    return axes[::-1]


def outcomes(
    rulebook: engine.Rulebook, intents: list[str], axes: list[Axis]
) -> list[tuple[list[str], list[Outcome]]]:
    """For each combination, the varied values as text and the outcome for each intent."""
    if (size := max(1, len(intents)) * prod(len(axis.used) for axis in axes)) > MAX_CELLS:
        raise Refused(
            f"That is {size:,} combinations; the limit is {MAX_CELLS:,}. Vary fewer fields or intents."
        )
    rows = []
    samples = {name: engine.sample(name, [spec]) for name, spec in rulebook.catalog.fields.items()}
    for combination in product(*(axis.used for axis in axes)):
        held = {axis.name: value for axis, value in zip(axes, combination, strict=True)}
        cases = [{"intent": intent} | held for intent in intents] or [held]
        varied = [engine.format_list([held[axis.name]]) for axis in axes if axis.chosen == VARY]
        rows.append((varied, [_outcome(rulebook, facts, samples) for facts in cases]))
    return rows


def chosen_intents(rulebook: engine.Rulebook, only: str) -> list[str]:
    intents = list(rulebook.intent_names)
    return [only] if only in intents else intents


def _outcome(rulebook: engine.Rulebook, facts: dict[str, Any], samples: dict[str, Any]) -> Outcome:
    """Find the winning rule, and add sample values for its action so that it fires in the simulator too."""
    rule = rulebook.winner(facts)
    return Outcome(rule, {name: samples[name] for name in rule.instruction.needs} | facts if rule else facts)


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
