"""Orders a table's rows so that the first match gives the result that its hit policy would."""

from itertools import islice

from rules_app.engine import (
    InvalidRulebook,
    InvalidValue,
    Problem,
    alike,
    comparable,
    dump_json,
    lowest,
    quote,
)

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
    outputs = table.outputs.values()
    ranked = [output for output in outputs if output.allowed.terms and not output.allowed.negated]
    if table.policy == "PRIORITY" and ranked:
        return sorted(table.rows, key=lambda row: [_rank(output, row) for output in ranked])
    if table.policy != "FIRST":
        _check_overlaps(table)
    return table.rows


def _rank(column: Column, row: Row) -> int:
    terms, value = column.allowed.terms, row.outputs[column.name]
    return next((place for place, term in enumerate(terms) if Condition((term,)).accepts(value)), len(terms))


def _check_overlaps(table: Table) -> None:
    rows = table.rows
    results = [row.number if table.policy == "UNIQUE" else comparable(row.outputs) for row in rows]
    same = alike(results)
    clashes = (
        _clash(table, rows[lowest(conflicts)], rows[place])
        for place, overlaps in enumerate(overlapping_rows(table))
        if (conflicts := overlaps & ~same[place] & ((1 << place) - 1))
    )
    if problems := list(islice(clashes, MAX_CLASHES_SHOWN)):
        raise InvalidRulebook(problems)


def _clash(table: Table, first: Row, second: Row) -> Problem:
    example = shared_input(table, first, second)
    shown = dump_json(plain(example)) if example else "every input"
    return Problem(
        (f"{table.name}, rules {first.number} and {second.number}",),
        f"both match {shown}, but the hit policy {_PROMISES[table.policy]}; narrow one, or use FIRST",
    )
