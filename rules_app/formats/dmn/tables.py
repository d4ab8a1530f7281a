"""A decision table as DMN and JDM have it, and the fields that its columns test."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from rules_app.engine import InvalidRulebook, InvalidValue, Problem, quote

from .conditions import ANYTHING, Condition
from .feel import kind_of, write_constant

MAX_RULES = 20_000
MAX_PROBLEMS = 200
CELL_KINDS = ("string", "boolean", "integer", "number", "date")

_NOUNS = {"string": "text", "boolean": "true or false", "integer": "a whole number", "object": "a structure"}
_IDENTIFIER = re.compile("[A-Za-z_][A-Za-z0-9_]*")
# CEL reads these words as its own, unless they stand between backticks.
_CEL_WORDS = {"as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in"}
_CEL_WORDS |= {"let", "loop", "namespace", "null", "package", "return", "true", "var", "void", "while"}


@dataclass(eq=False)
class Column:
    """An output, or a field that tables test. `allowed` holds its declared values, in priority order.

    A field is an input, unless it has an `expr`, or the `rows` of a value table with the value of each.
    `tested` holds the conditions on it in all tables.
    """

    name: str
    kind: str = ""
    allowed: Condition = ANYTHING
    label: str = ""
    is_read: bool = True
    optional: bool = True
    expr: str = ""
    rows: "list[tuple[Row, Any]] | None" = None
    combine: str = "first"
    row_kind: str = ""
    tested: list[Condition] = field(default_factory=list)

    @property
    def is_derived(self) -> bool:
        return bool(self.expr) or self.rows is not None

    @property
    def code(self) -> str:
        """Its name in CEL."""
        return (
            self.name
            if _IDENTIFIER.fullmatch(self.name) and self.name not in _CEL_WORDS
            else f"`{self.name}`"
        )

    def check_type(self, values: list[Any]) -> None:
        """Checks values against the column's type. An untyped column takes its first value's type."""
        for value in values:
            self.kind = self.kind or kind_of(value)
            if kind_of(value) != _family(self.kind):
                raise InvalidValue(
                    f"{quote(write_constant(value))} is not {_noun(self.kind)}, which this column holds"
                )


class Kinds:
    """Works out the types that a model does not declare, from how its expressions use each value."""

    def __init__(self) -> None:
        self._open: list[tuple[Column, Column, Sequence[str]]] = []

    def link(self, first: Column, second: Column, among: Sequence[str] = ()) -> None:
        """Says that two values have one type. With `among` it is one of those, and by default the first."""
        if not (first.kind or second.kind):
            self._open.append((first, second, among))
            return
        first.kind, second.kind = first.kind or _family(second.kind), second.kind or _family(first.kind)
        names = "".join(f" ({quote(name)})" for name in [first.name or second.name] if name)
        if _family(first.kind) != _family(second.kind) and "any" not in (first.kind, second.kind):
            raise InvalidValue(f"it uses {_noun(first.kind)} as {_noun(second.kind)}{names}")
        if among and _family(first.kind) not in among:
            raise InvalidValue(f"this operation cannot be imported for {_noun(first.kind)}{names}")

    def common(self, columns: Sequence[Column]) -> Column:
        """Returns the type of a value that may be any of these."""
        shared = Column("")
        if len({_family(column.kind) for column in columns} - {""}) > 1:
            return Column("", "any")
        for column in columns:
            self.link(shared, column)
        return shared

    def settle(self) -> None:
        while self._open:
            waiting, self._open = self._open, []
            for link in waiting:
                self.link(*link)
            if len(self._open) == len(waiting):
                undecided = [(first, among) for first, _, among in self._open if 0 < len(among) < 3]
                if not undecided:
                    return
                undecided[0][0].kind = undecided[0][1][0]


@dataclass
class Row:
    """One rule of the table. `number` counts from 1, as in modelling tools, and is 0 for an added row.

    An output is a constant or a `Term`. A row with a `refusal` stands for an error of the source's engine.
    """

    number: int
    id: str
    conditions: dict[str, Condition]
    outputs: dict[str, Any]
    description: str = ""
    annotations: str = ""
    refusal: str = ""

    def add(self, column: Column, condition: Condition) -> None:
        column.check_type(condition.literals)
        column.tested.append(condition)
        earlier = self.conditions.get(column.name)
        self.conditions[column.name] = earlier & condition if earlier else condition


@dataclass(eq=False)
class Table:
    """A parsed decision table. `defaults` is empty unless some output has a default."""

    name: str
    description: str
    policy: str
    inputs: dict[str, Column] = field(default_factory=dict)
    outputs: dict[str, Column] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def test(self, row: Row, column: Column, condition: Condition) -> None:
        row.add(self.inputs.setdefault(column.name, column), condition)


class Faults:
    """Collects a table's problems, each with its row and column."""

    def __init__(self, name: str) -> None:
        self.name, self.problems = name, list[Problem]()

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except InvalidValue as error:
            self.problems.append(Problem((f"{self.name}, {place}",), str(error)))
            if len(self.problems) >= MAX_PROBLEMS:
                self.refuse_if_any()

    def refuse_if_any(self) -> None:
        if self.problems:
            raise InvalidRulebook(self.problems)


def _family(kind: str) -> str:
    return kind.replace("integer", "number")


def _noun(kind: str) -> str:
    return "values of several types" if kind == "any" else _NOUNS.get(kind, f"a {kind}")
