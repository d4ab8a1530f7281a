"""Orders a table's rows so that the first match gives the result that its hit policy would."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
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
    unknown,
)

from .conditions import ANYTHING, Condition, plain
from .formulas import Term
from .overlaps import overlapping_rows, shared_input
from .tables import Column, Row, Table

MAX_CLASHES_SHOWN = 20

_PROMISES = {
    "UNIQUE": "UNIQUE promises that only one rule matches",
    "ANY": "ANY promises that all matching rules give the same outputs",
    "PRIORITY": "PRIORITY has no output values to rank them by",
}
# The policies under which all the rows that match count, each with how a value table combines them.
COMBINING = {
    **dict.fromkeys(("COLLECT", "RULE ORDER", "OUTPUT ORDER"), "list"),
    "COLLECT SUM": "sum",
    "COLLECT COUNT": "count",
    "COLLECT MIN": "least",
    "COLLECT MAX": "greatest",
}


def check_policy(name: str, policy: str) -> None:
    if policy not in (known := ("FIRST", *_PROMISES, *COMBINING)):
        raise InvalidValue(f"in {quote(name)}: {unknown('hit policy', policy, known)}")


def in_order(table: Table) -> list[Row]:
    """Returns the rows in order. Raises `InvalidRulebook` if an overlap breaks the policy."""
    if ranked := _ranked(table):
        return sorted(table.rows, key=lambda row: [_rank(output, row) for output in ranked])
    clashes = (_clash(table, *pair) for pair in _conflicts(table, _rows_on_inputs(table)))
    if problems := list(islice(clashes, MAX_CLASHES_SHOWN)):
        raise InvalidRulebook(problems)
    return table.rows


def clashes_if_reached(table: Table) -> bool:
    """Whether rows that test derived fields may break the policy. Those fields may never let both match."""
    is_exact = not any(column.is_derived for column in table.inputs.values())
    return not is_exact and not _ranked(table) and any(_conflicts(table, table.rows))


def _rows_on_inputs(table: Table) -> list[Row]:
    derived = [name for name, column in table.inputs.items() if column.is_derived]
    return [
        row for row in table.rows if all(row.conditions.get(name, ANYTHING) == ANYTHING for name in derived)
    ]


def _ranked(table: Table) -> list[Column]:
    outputs = table.outputs.values() if table.policy in ("PRIORITY", "OUTPUT ORDER") else ()
    return [output for output in outputs if output.allowed.terms and not output.allowed.negated]


def _rank(column: Column, row: Row) -> int:
    terms, value = column.allowed.terms, row.outputs[column.name]
    if isinstance(value, Term):
        raise InvalidValue(f"rule {row.number} is ranked by {quote(column.name)}, which must be a constant")
    return next((place for place, term in enumerate(terms) if Condition((term,)).accepts(value)), len(terms))


def result_of(table: Table, row: Row) -> Hashable:
    """Returns a key that is equal for two rows that the hit policy lets match together."""
    outputs = {key: [None, one.whole] if isinstance(one, Term) else one for key, one in row.outputs.items()}
    return row.number if table.policy == "UNIQUE" else comparable(outputs)


def _conflicts(table: Table, rows: list[Row]) -> Iterator[tuple[Row, Row]]:
    if table.policy in _PROMISES:
        same = alike([result_of(table, row) for row in rows])
        for place, overlaps in enumerate(overlapping_rows(replace(table, rows=rows))):
            if conflicts := overlaps & ~same[place] & ((1 << place) - 1):
                yield rows[lowest(conflicts)], rows[place]


def _clash(table: Table, first: Row, second: Row) -> Problem:
    example = shared_input(table, first, second)
    shown = dump_json(plain(example)) if example else "every input"
    return Problem(
        (f"{table.name}, rules {first.number} and {second.number}",),
        f"both match {shown}, but the hit policy {_PROMISES[table.policy]}; narrow one, or use FIRST",
    )
