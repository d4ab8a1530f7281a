"""Traces: how each rule and cell fared in a decision, and what the decision read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ..compile.rules import Rule
from ..compile.scope import AMBIENT
from .evaluator import Evaluation
from .facts import Facts

Mark = Literal["hit", "miss", "missing", "not_reached"]
Verdict = Literal["matched", "missed", "in_doubt", "disabled", "not_reached"]


@dataclass(frozen=True)
class RuleTrace:
    rule: Rule
    verdict: Verdict
    cells: dict[str, Mark]


@dataclass(frozen=True)
class Reading:
    """The values that the table saw.

    For a masked field, whose value cannot be kept, `accepted` lists the ids of the rules whose cell matched
    it. `rows` has, for each value table that was read, the ids of the rows that gave its value.
    """

    values: Mapping[str, Any]
    missing: Collection[str]
    accepted: Mapping[str, Collection[str]]
    rows: Mapping[str, Collection[str]] = field(default_factory=dict)

    def mark(self, rule: Rule, name: str) -> Mark:
        if name in self.accepted:
            return "hit" if rule.id in self.accepted[name] else "miss"
        if name in self.values:
            return "hit" if rule.cells[name].matches(self.values[name]) else "miss"
        return "missing" if name in self.missing else "not_reached"


def trace_rules(rules: Sequence[Rule], reading: Reading) -> Iterator[RuleTrace]:
    """Trace each rule from the top, and its cells from the left up to the first that misses."""
    decided = False
    for rule in rules:
        cells: dict[str, Mark] = dict.fromkeys(rule.cells, "not_reached")
        if rule.spec.disabled or decided:
            yield RuleTrace(rule, "disabled" if rule.spec.disabled else "not_reached", cells)
            continue
        for name in rule.cells:
            cells[name] = reading.mark(rule, name)
            if cells[name] == "miss":
                break
        marks = set(cells.values())
        decided = marks <= {"hit"}
        yield RuleTrace(rule, "matched" if decided else "missed" if "miss" in marks else "in_doubt", cells)


def inputs_read(evaluation: Evaluation) -> dict[str, Any]:
    """Everything that the engine read for a decision, as plain data."""
    facts = evaluation.facts
    ambient = {name: facts.values[name] for name in AMBIENT if name in facts.values}
    if facts.situation.now:
        ambient["now"] = facts.situation.now.isoformat()
    return {
        "facts": facts.field_values(),
        "no_value": {name: gap.why for name, gap in facts.gaps.items()},
        "dropped": facts.dropped,
        "state": {name: facts.values[name] for name in facts.catalog.lookups if name in facts.values},
        "calls": {name: list(map(str, calls)) for name, calls in facts.calls.items()},
        "prechecks": evaluation.prechecks,
        **({"tables": facts.rows} if facts.rows else {}),
        **({"absent": _absent_keys(facts)} if facts.absent else {}),
        **ambient,
    }


def _absent_keys(facts: Facts) -> list[str]:
    """A line for each absent key. It names the field that read it or, as for a precheck, the expression."""
    fields = {
        one.source: name
        for name, one in facts.catalog.expressions.items()
        if name in facts.values or name in facts.gaps
    }
    return [f"{fields.get(source, source)}: {why}" for source, why in facts.absent.items()]


def trace(rules: Sequence[Rule], evaluation: Evaluation) -> dict[str, Any]:
    reading = Reading(evaluation.facts.values, evaluation.facts.gaps, {})
    steps = [
        {"id": step.rule.id, "verdict": step.verdict, "cells": step.cells}
        for step in trace_rules(rules, reading)
        if step.verdict != "not_reached"
    ]
    return inputs_read(evaluation) | {"rules": steps}
