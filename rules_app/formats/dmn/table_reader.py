"""Reads a DMN decision table's columns and rows, and checks them against their types."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from rules_app.engine import InvalidValue, check_name, quote

from .conditions import ANYTHING
from .elements import expression_of, feel_of, name_of, text_of
from .feel import NotConstant, is_name, parse_constant, parse_tests
from .formulas import Formulas, reading
from .item_types import ItemType, ItemTypes
from .logic import Logic
from .model import TRUE, Model
from .syntax import Feel, Node
from .tables import CELL_KINDS, MAX_RULES, Column, Faults, Row, Table

_INPUT_VARIABLE = "{http://camunda.org/schema/1.0/dmn}inputVariable"
_PHRASE = re.compile(r"(?!if )\w+(?: \w+)+")


class TableReader:
    """`names` are those that the decision declares, and `formulas` knows which field each means."""

    def __init__(
        self,
        root: Element,
        types: ItemTypes,
        logic: Logic,
        model: Model,
        formulas: Formulas,
        names: list[str],
    ) -> None:
        assert logic.table is not None
        self.root, self.types, self.logic, self.element = root, types, logic, logic.table
        self.model, self.formulas, self.names = model, formulas, list(names)
        policy = " ".join(filter(None, (logic.table.get("hitPolicy"), logic.table.get("aggregation"))))
        if not policy.upper().startswith("COLLECT"):
            policy = logic.table.get("hitPolicy", "")
        self.table = Table(logic.name, text_of(logic.owner, "description"), policy.upper() or "UNIQUE")
        self.faults = Faults(logic.name)

    def read(self) -> Table:
        table, at = self.table, self.faults.at
        inputs, outputs, rules = (self.element.findall(tag) for tag in ("input", "output", "rule"))
        if not outputs:
            raise InvalidValue(f"the table of {quote(table.name)} has no output")
        if len(rules) > MAX_RULES:
            raise InvalidValue(f"the table of {quote(table.name)} has more than {MAX_RULES:,} rules")
        columns = []
        for number, header in enumerate(inputs, 1):
            with at(f"input {number}"):
                columns.append((self.input(header), header.get(_INPUT_VARIABLE) or "cellInput"))
        for number, header in enumerate(outputs, 1):
            with at(f"output {number}"):
                self.output(header, is_alone=len(outputs) == 1)
        self.faults.refuse_if_any()
        table.rows = [self.row(number, rule, columns) for number, rule in enumerate(rules, 1)]
        self.faults.refuse_if_any()
        return table

    def input(self, element: Element) -> Column:
        """Reads an input column. Two columns that test the same value share one `Column`."""
        expression = element.find("inputExpression")
        source = " ".join(text_of(expression).split()) or element.get(_INPUT_VARIABLE, "")
        if expression is None or not source:
            raise InvalidValue("it has no input expression; give it the name of the value that it tests")
        label, own = element.get("label", "").strip(), self.types.named(expression.get("typeRef"))
        # Bare words with `in`, `and` or `or` would give a boolean, so under another type they are one name.
        is_phrase = own.kind not in ("", "boolean", "any") and _PHRASE.fullmatch(source)
        if is_name(source) or source in self.names or is_phrase:
            self.names.append(source)
            column = self.formulas.resolve(source)
        else:
            tree = Feel(
                source := expression_of(expression, self.root) or source, self.names
            ).whole_expression()
            self.names += tree.names
            column = self.model.written(self.formulas.term(tree), source, label)
        if own.kind and not column.is_derived and (own.kind in CELL_KINDS or not column.kind):
            is_declared = column.kind == "list" or (column.tested and column.kind)
            column.kind = column.kind if is_declared else own.kind
        elif own.kind in CELL_KINDS and not column.kind:
            self.model.kinds.link(column, Column("", own.kind))
        if column.kind not in ("", *CELL_KINDS, "list", "object", "any"):
            raise InvalidValue(
                f"{quote(source)} is of type {quote(column.kind)}; use text, numbers, dates or booleans"
            )
        column.label = column.label or label * (not column.is_derived)
        if column.kind != "list":
            restrict(column, feel_of(element.find("inputValues"), self.root), *own.allowed)
        return self.table.inputs.setdefault(column.name, column)

    def output(self, element: Element, *, is_alone: bool) -> None:
        name = name_of(element) or (self.table.name if is_alone else element.get("label", "").strip())
        if not name or name in self.table.outputs:
            raise InvalidValue("it needs a name of its own")
        result, own = self.logic.result, self.types.named(element.get("typeRef"))
        part = result.components.get(name)
        declared = self.types.defined(part) if part is not None else result if is_alone else ItemType()
        kind = own.kind or ("" if self.table.policy == "COLLECT COUNT" else declared.kind)
        column = Column(check_name(name), kind if kind in CELL_KINDS else "")
        allowed = (*own.allowed, *declared.allowed) if column.kind else ()
        restrict(column, feel_of(element.find("outputValues"), self.root), *allowed)
        self.table.outputs[name] = column
        if source := feel_of(element.find("defaultOutputEntry"), self.root):
            self.table.defaults[name] = self.result(column, source)

    def row(self, number: int, rule: Element, columns: list[tuple[Column, str]]) -> Row:
        notes = "\n".join(filter(None, map(text_of, rule.findall("annotationEntry"))))
        row, at = Row(number, rule.get("id", ""), {}, {}, text_of(rule, "description"), notes), self.faults.at
        tests, results, outputs = rule.findall("inputEntry"), rule.findall("outputEntry"), self.table.outputs
        with at(f"rule {number}"):
            if (len(tests), len(results)) != (len(columns), len(outputs)):
                raise InvalidValue(
                    f"it has {len(tests)} input and {len(results)} output entries, "
                    f"where the table has {len(columns)} and {len(outputs)}"
                )
            for (column, variable), entry in zip(columns, tests, strict=True):
                with at(f"rule {number}, input {quote(column.name)}"):
                    self.test(row, column, variable, feel_of(entry, self.root))
            for column, entry in zip(outputs.values(), results, strict=True):
                with at(f"rule {number}, output {quote(column.name)}"):
                    row.outputs[column.name] = self.result(column, feel_of(entry, self.root))
        return row

    def test(self, row: Row, column: Column, variable: str, source: str) -> None:
        """Adds an input entry to a row. One that is more than values and ranges becomes a field."""
        try:
            condition = parse_tests(source)
        except NotConstant:
            tree = self.checked(Feel(source, self.names, ("?", variable)).whole_tests(), source)
            self.formulas.subject = reading(column)
            words = source.replace("?", column.name) if "?" in source else f"{column.name} {source}"
            column, condition = self.model.condition(self.formulas.truth(tree)[0], words), TRUE
        if condition != ANYTHING or column.name not in row.conditions:
            self.table.test(row, column, condition)

    def result(self, column: Column, source: str) -> Any:
        try:
            value = parse_constant(source)
        except NotConstant:
            term = self.formulas.term(self.checked(Feel(source, self.names).whole_expression(), source))
            return self.formulas.typed(term, column.kind) if column.kind else term
        if value is not None and column.kind:
            column.check_type([value])
            if not column.allowed.accepts(value):
                raise InvalidValue(
                    f"{quote(source)} is not among this output's values; correct it, or add it there"
                )
        return value

    def checked(self, tree: Node, source: str) -> Node:
        """Refuses an entry of undeclared names alone, which is most often text that lacks its quotes."""
        unknown = [name for name in tree.names if not {name, name.partition(".")[0]} & {*self.names}]
        is_bare = all(node.operator in ("name", "subject", "in", "or", "not") for node in tree.walk())
        if unknown and is_bare and not any("." in name for name in unknown):
            raise InvalidValue(
                f"{quote(source)} is FEEL that names {quote(unknown[0])}, which the model does not declare; "
                "if it is text, put it in double quotes"
            )
        return tree


def restrict(column: Column, *sources: str) -> None:
    for source in filter(None, sources):
        condition = parse_tests(source)
        column.check_type(condition.literals)
        column.allowed &= condition
