"""Turning a box into example facts, on which the rules concerned really fire."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache
from itertools import islice, product
from typing import Any

from ..compile.rules import Instruction
from ..evaluate.decision import Decision
from ..parse.values import fits
from ..rulebook import Rulebook
from ..situation import InvalidInput, Situation
from .bits import members
from .samples import UNKNOWN, sample
from .space import Box, Space

Example = dict[str, Any]

_MAX_VARIATIONS = 64
_LITERAL = re.compile(r"""'([^']*)'|"([^"]*)"|(?<![\w.])([0-9]{1,18}(?:\.[0-9]{1,9})?)""")


class Examples:
    def __init__(self, space: Space) -> None:
        self.space = space
        self._sample = cache(lambda name: sample(name, space.specs(name)))

    def complete(
        self, box: Box, instructions: Sequence[Instruction], also: Collection[str] = ()
    ) -> Example | None:
        """An input from `box`, with a value for each column and each field that the instructions read.

        It leaves out the fields of value tables, which follow from their columns.
        """
        possible = self.space.some_possible(box)
        if possible is None or UNKNOWN in (values := self.space.values(possible)).values():
            return None
        wanted = {name for used in instructions for name in (*used.needs, *_checked(used))}.union(also)
        return {
            name: values[name] if name in values else self._sample(name)
            for name in self.space.names
            if name in values or (name in wanted and name not in self.space.derived)
        }

    def firing(
        self, rulebook: Rulebook, box: Box, winner: Instruction, others: Sequence[Instruction] = ()
    ) -> Example | None:
        """An input from `box` that passes the winner's prechecks, if any of the values that are tried do."""
        example = self.complete(box, [winner, *others])
        if example is None or example.keys().isdisjoint(_checked(winner)):
            return example
        sources = [precheck.expression.source for precheck in winner.action.prechecks]
        passing = self.vary(example, box, _checked(winner), lambda facts: fires(rulebook, facts), sources)
        return passing or example

    def vary(
        self,
        example: Example,
        box: Box,
        names: Sequence[str],
        good: Callable[[Example], bool],
        sources: Sequence[str],
    ) -> Example | None:
        """The first `good` input among `example` and its variations in `names` that stay in `box`."""
        if good(example):
            return example
        hints, box = list(_hints(sources)), self.space.some_possible(box) or box
        choices = {name: self._choices(name, example[name], box, hints) for name in names if name in example}
        singly = ({name: value} for name, values in choices.items() for value in values[1:])
        jointly = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
        changes = [*islice(singly, _MAX_VARIATIONS), *islice(jointly, 1, _MAX_VARIATIONS)]
        return next(filter(good, (example | change for change in changes)), None)

    def _choices(self, name: str, current: Any, box: Box, hints: list[Any]) -> list[Any]:
        specs = self.space.specs(name)
        values = [*specs[-1].values, *hints, True, False, 1, 2, "2026-01-01", "2036-01-01", "another"]
        values = [value for value in values if all(fits(spec, value) for spec in specs)]
        if (place := self.space.places.get(name)) is not None:
            axis = self.space.axes[place]
            atoms = list(islice(members(box[place]), 8))
            cells = [None if 1 << atom == axis.full else axis.cell(1 << atom) for atom in atoms]
            values = [value for value in values if any(not cell or cell.matches(value) for cell in cells)]
            values += [value for value in map(axis.value, atoms) if value is not UNKNOWN]
        return [current, *(value for n, value in enumerate(values) if value not in (current, *values[:n]))]


def known_to(rulebook: Rulebook, facts: Mapping[str, Any]) -> Example:
    return {name: value for name, value in facts.items() if name in rulebook.catalog.fields}


def table_values(rulebook: Rulebook, facts: Mapping[str, Any], names: Iterable[str]) -> Example:
    """The values that the tables among `names` give for some facts. Those that give none are left out."""
    if not (tables := [name for name in names if name in rulebook.catalog.tables]):
        return {}
    try:
        known = rulebook.facts(Situation(facts=known_to(rulebook, facts)))
    except InvalidInput:
        return {}
    known.resolve(tables)
    return {name: known.values[name] for name in tables if name in known.values}


def simulate(
    rulebook: Rulebook, facts: Mapping[str, Any], *, assume: bool = True
) -> tuple[Decision, str] | None:
    """The decision and the stage that it sets, or None if the rulebook does not accept the facts."""
    try:
        evaluation = rulebook.evaluate(Situation(facts=known_to(rulebook, facts), assume_prechecks=assume))
    except InvalidInput:
        return None
    return evaluation.decision, evaluation.stage


def fires(rulebook: Rulebook, facts: Mapping[str, Any]) -> bool:
    result = simulate(rulebook, facts)
    return result is not None and result[0].reason != "precheck_failed" and not result[0].lacks_value


def _checked(instruction: Instruction) -> list[str]:
    """The names that the prechecks of the instruction's action read."""
    reads = (name for precheck in instruction.action.prechecks for name in precheck.expression.reads)
    return list(dict.fromkeys(reads))


def _hints(sources: Sequence[str]) -> Iterator[Any]:
    """Values worth trying: the literals in some expressions, and the neighbours of the numbers among them."""
    for found in islice(_LITERAL.finditer(" ".join(sources)), 12):
        if found[3]:
            number = Decimal(found[3]) if "." in found[3] else int(found[3])
            yield from (number, int(number) + 1, int(number) - 1)
        else:
            yield found[1] or found[2] or ""
