"""Parses a decision table's columns and rows, and checks them against their types."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

from rules_app.engine import InvalidRulebook, InvalidValue, Problem, check_name, quote

from .conditions import ANYTHING, Condition
from .decisions import Logic
from .elements import feel_of, name_of, text_of
from .feel import kind_of, parse_constant, parse_tests, write_constant
from .item_types import ItemType, ItemTypes

MAX_RULES = 20_000
MAX_PROBLEMS = 200
CELL_KINDS = ("string", "boolean", "integer", "number", "date")

_NOUNS = {"string": "text", "boolean": "true or false", "integer": "a whole number", "object": "a structure"}
_INPUT_VARIABLE = "{http://camunda.org/schema/1.0/dmn}inputVariable"


@dataclass
class Column:
    """An input or an output. `allowed` holds its declared values, in priority order."""

    name: str
    kind: str = ""
    allowed: Condition = ANYTHING
    label: str = ""
    is_read: bool = True

    def check_type(self, values: list[Any]) -> None:
        """Checks values against the column's type. An untyped column takes its first value's type."""
        for value in values:
            self.kind = self.kind or kind_of(value)
            if kind_of(value) != self.kind.replace("integer", "number"):
                noun = _NOUNS.get(self.kind, f"a {self.kind}")
                raise InvalidValue(f"{quote(write_constant(value))} is not {noun}, which this column holds")


@dataclass
class Row:
    """One rule of the table. `number` counts from 1, as in modelling tools."""

    number: int
    id: str
    conditions: dict[str, Condition]
    outputs: dict[str, Any]
    description: str = ""
    annotations: str = ""


@dataclass
class Table:
    """A parsed decision table. `defaults` is empty unless some output has a default."""

    name: str
    description: str
    policy: str
    inputs: dict[str, Column] = field(default_factory=dict)
    outputs: dict[str, Column] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)


class TableReader:
    """Reads a table, and collects every problem with its row and column."""

    def __init__(self, root: Element, types: ItemTypes, logic: Logic) -> None:
        self.root, self.types, self.logic = root, types, logic
        policy = " ".join(filter(None, (logic.table.get("hitPolicy"), logic.table.get("aggregation"))))
        self.table = Table(logic.name, text_of(logic.owner, "description"), policy.upper() or "UNIQUE")
        self.problems: list[Problem] = []

    def read(self) -> Table:
        element, table = self.logic.table, self.table
        inputs, outputs, rules = (element.findall(tag) for tag in ("input", "output", "rule"))
        if not outputs:
            raise InvalidValue(f"the table of {quote(table.name)} has no output")
        if len(rules) > MAX_RULES:
            raise InvalidValue(f"the table of {quote(table.name)} has more than {MAX_RULES:,} rules")
        columns = []
        for number, header in enumerate(inputs, 1):
            with self.at(f"input {number}"):
                columns.append(self.input(header))
        for number, header in enumerate(outputs, 1):
            with self.at(f"output {number}"):
                self.output(header, is_alone=len(outputs) == 1)
        self.refuse_if_any()
        self.add_unread_inputs()
        table.rows = [self.row(number, rule, columns) for number, rule in enumerate(rules, 1)]
        self.refuse_if_any()
        return table

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except InvalidValue as error:
            self.problems.append(Problem((f"{self.table.name}, {place}",), str(error)))
            if len(self.problems) >= MAX_PROBLEMS:
                self.refuse_if_any()

    def refuse_if_any(self) -> None:
        if self.problems:
            raise InvalidRulebook(self.problems)

    def input(self, element: Element) -> Column:
        """Reads an input column. Two columns that test the same input share one `Column`."""
        expression = element.find("inputExpression")
        source = text_of(expression) or element.get(_INPUT_VARIABLE, "")
        if expression is None or not source:
            raise InvalidValue("it has no input expression; give it the name of the value that it tests")
        name = check_name(self.logic.path_of(source))
        declared, own = self.logic.inputs.get(name, ItemType()), self.types.named(expression.get("typeRef"))
        kind = own.kind if own.kind in CELL_KINDS and declared.kind != "list" else declared.kind or own.kind
        if kind and kind not in CELL_KINDS:
            raise InvalidValue(
                f"{quote(name)} is of type {quote(kind)}; a column holds text, numbers, dates or booleans"
            )
        label = element.get("label", "").strip()
        column = self.table.inputs.setdefault(name, Column(name, kind, label=label))
        _restrict(column, feel_of(element.find("inputValues"), self.root), *own.allowed, *declared.allowed)
        return column

    def add_unread_inputs(self) -> None:
        """Adds the required inputs that no column tests, since callers still send them."""
        for name, item in self.logic.inputs.items():
            is_read_into = any(other.startswith(f"{name}.") for other in self.table.inputs)
            if name not in self.table.inputs and not item.components and not is_read_into:
                kind = item.kind if item.kind in (*CELL_KINDS, "list", "object") else "string"
                self.table.inputs[name] = Column(name, kind, is_read=False)

    def output(self, element: Element, *, is_alone: bool) -> None:
        name = name_of(element) or (self.table.name if is_alone else element.get("label", "").strip())
        if not name or name in self.table.outputs:
            raise InvalidValue("it needs a name of its own")
        result, own = self.logic.result, self.types.named(element.get("typeRef"))
        part = result.components.get(name)
        declared = self.types.defined(part) if part is not None else result if is_alone else ItemType()
        kind = own.kind or declared.kind
        column = Column(check_name(name), kind if kind in CELL_KINDS else "")
        allowed = (*own.allowed, *declared.allowed) if column.kind else ()
        _restrict(column, feel_of(element.find("outputValues"), self.root), *allowed)
        self.table.outputs[name] = column
        if source := feel_of(element.find("defaultOutputEntry"), self.root):
            self.table.defaults[name] = _output_value(column, source)

    def row(self, number: int, rule: Element, columns: list[Column]) -> Row:
        notes = "\n".join(filter(None, map(text_of, rule.findall("annotationEntry"))))
        row = Row(number, rule.get("id", ""), {}, {}, text_of(rule, "description"), notes)
        tests, results, outputs = rule.findall("inputEntry"), rule.findall("outputEntry"), self.table.outputs
        with self.at(f"rule {number}"):
            if (len(tests), len(results)) != (len(columns), len(outputs)):
                raise InvalidValue(
                    f"it has {len(tests)} input and {len(results)} output entries, "
                    f"where the table has {len(columns)} and {len(outputs)}"
                )
            for column, entry in zip(columns, tests, strict=True):
                with self.at(f"rule {number}, input {quote(column.name)}"):
                    condition = parse_tests(feel_of(entry, self.root))
                    column.check_type(condition.literals)
                    earlier = row.conditions.get(column.name)
                    row.conditions[column.name] = earlier & condition if earlier else condition
            for column, entry in zip(outputs.values(), results, strict=True):
                with self.at(f"rule {number}, output {quote(column.name)}"):
                    row.outputs[column.name] = _output_value(column, feel_of(entry, self.root))
        return row


def _restrict(column: Column, *sources: str) -> None:
    for source in filter(None, sources):
        condition = parse_tests(source)
        column.check_type(condition.literals)
        column.allowed &= condition


def _output_value(column: Column, source: str) -> Any:
    value = parse_constant(source)
    if value is not None and column.kind:
        column.check_type([value])
        if not column.allowed.accepts(value):
            raise InvalidValue(
                f"{quote(source)} is not among this output's values; correct it, or add it there"
            )
    return value
