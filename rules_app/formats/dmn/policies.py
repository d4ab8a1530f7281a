"""Orders a table's rows so that the first match gives the result that its hit policy would."""

from collections import defaultdict
from itertools import islice
from typing import Any

from rules_app.engine import InvalidRulebook, InvalidValue, Problem, dump_json, quote

from .conditions import Condition, plain
from .overlaps import overlapping_rows, shared_input
from .tables import Column, Row, Table

MAX_CLASHES_SHOWN = 20

_PROMISES = {
    "UNIQUE": "UNIQUE promises that only one rule matches",
    "ANY": "ANY promises that all matching rules give the same outputs",
    "PRIORITY": "PRIORITY has no output values to rank them by",
}


def check_policy(name: str, policy: str) -> None:
    if policy not in ("FIRST", *_PROMISES):
        gathers = policy.startswith(("COLLECT", "RULE ORDER", "OUTPUT ORDER"))
        why = "combines all the rules that match, and here one rule decides" if gathers else "is unknown"
        raise InvalidValue(
            f"the hit policy {policy[:40]} of {quote(name)} {why}; "
            "only FIRST, UNIQUE, ANY and PRIORITY can be imported"
        )


def in_order(table: Table) -> list[Row]:
    """Returns the rows in first-match order. Raises `InvalidRulebook` if an overlap breaks the policy."""
    ranked = [
        output for output in table.outputs.values() if output.allowed.terms and not output.allowed.negated
    ]
    if table.policy == "PRIORITY" and ranked:
        return sorted(
            table.rows, key=lambda row: [_rank(output, row.outputs[output.name]) for output in ranked]
        )
    if table.policy != "FIRST":
        _check_overlaps(table)
    return table.rows


def _rank(column: Column, value: Any) -> int:
    terms = column.allowed.terms
    return next((place for place, term in enumerate(terms) if Condition((term,)).accepts(value)), len(terms))


def _check_overlaps(table: Table) -> None:
    rows = table.rows
    results = [row.number if table.policy == "UNIQUE" else _comparable(row.outputs) for row in rows]
    alike: dict[object, int] = defaultdict(int)
    for place, result in enumerate(results):
        alike[result] |= 1 << place
    clashes = (
        _clash(table, rows[(conflicts & -conflicts).bit_length() - 1], rows[place])
        for place, overlaps in enumerate(overlapping_rows(table))
        if (conflicts := overlaps & ~alike[results[place]] & ((1 << place) - 1))
    )
    if problems := list(islice(clashes, MAX_CLASHES_SHOWN)):
        raise InvalidRulebook(problems)


def _comparable(value: Any) -> object:
    """Returns a hashable value that compares as in FEEL, where 1.0 equals 1 and true does not."""
    if isinstance(value, dict):
        return frozenset((key, _comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    return isinstance(value, bool), value


def _clash(table: Table, first: Row, second: Row) -> Problem:
    example = shared_input(table, first, second)
    shown = dump_json(plain(example)) if example else "every input"
    return Problem(
        (f"{table.name}, rules {first.number} and {second.number}",),
        f"both match {shown}, but the hit policy {_PROMISES[table.policy]}; narrow one, or use FIRST",
    )
