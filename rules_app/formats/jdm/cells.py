"""Reads a GoRules table. There, a row is passed over if any of its cells fails, as `null > 1` does."""

from dataclasses import replace
from typing import Any

from rules_app.engine import InvalidValue, Range, quote

from ..dmn.conditions import Condition
from ..dmn.feel import kind_of
from ..dmn.formulas import Formulas, Term
from ..dmn.model import TRUE, Model
from ..dmn.syntax import SUBJECT, Node, Zen
from ..dmn.tables import MAX_RULES, Column, Faults, Row, Table
from . import graph


def read_table(node: graph.Node, model: Model, formulas: Formulas) -> Table:
    node.check_supported()
    if len(node.content.rules) > MAX_RULES:
        raise InvalidValue(f"the table {quote(node.name)} has more than {MAX_RULES:,} rules")
    if not node.outputs:
        raise InvalidValue(f"the table {quote(node.name)} has no output with a field")
    table = Table(
        node.name, "", node.content.hit_policy.upper(), outputs={p: Column(p) for p in node.outputs}
    )
    reader, faults = _Reader(table, model, formulas), Faults(node.name)
    for header in node.content.inputs:
        with faults.at(f"input {quote(header.name or header.field)}"):
            reader.add_input(
                header, is_tested=any((r.get(header.id) or "").strip() for r in node.content.rules)
            )
    faults.refuse_if_any()
    for number, cells in enumerate(node.content.rules, 1):
        table.rows.append(row := Row(number, "", {}, {}, cells.get("_description") or ""))
        for header in node.content.inputs:
            with faults.at(f"rule {number}, input {quote(header.name or header.field)}"):
                if source := (cells.get(header.id) or "").strip():
                    reader.test(row, header, source)
        for path, column in node.outputs.items():
            with faults.at(f"rule {number}, output {quote(path)}"):
                row.outputs[path] = reader.result(row, (cells.get(column) or "").strip())
    faults.refuse_if_any()
    return table


class _Reader:
    def __init__(self, table: Table, model: Model, formulas: Formulas) -> None:
        self.table, self.model, self.formulas = table, model, formulas
        self.subjects: dict[str, Term] = {}

    def add_input(self, header: graph.Header, *, is_tested: bool) -> None:
        if source := (header.field or "").strip():
            try:
                self.subjects[header.id] = self.formulas.term(Zen(source).whole_expression())
            except InvalidValue:
                if is_tested:
                    raise

    def test(self, row: Row, header: graph.Header, source: str) -> None:
        """Adds a cell to a row. One that is more than values and ranges becomes a field."""
        self.formulas.subject = subject = self.subjects.get(header.id)
        field = (header.field or "").strip()
        tree = Zen(source, subjects="$").whole_tests() if subject else Zen(source).whole_expression()
        if subject and not (subject.null and subject.fails) and (condition := _as_condition(tree)):
            column = self.model.written(subject, field, header.name or "")
            if column.kind not in ("list", "any"):
                self.table.test(row, column, replace(condition, null=condition.null and not subject.fails))
                return
        code = self.formulas.truth(tree)[0]
        if subject and subject.fails:
            code = f"!({' || '.join(subject.fails)}) && {code}"
        words = source.replace("$", field) if "$" in source else f"{field} {source}"
        self.table.test(row, self.model.condition(code, words), TRUE)

    def result(self, row: Row, source: str) -> Any:
        tree = Zen(source or "null").whole_expression()
        if all(part.operator in ("value", "list", "map", "entry") for part in tree.walk()):
            return _constant(tree)
        term = self.formulas.term(tree)
        if term.fails:
            works = self.model.condition(f"!({' || '.join(term.fails)})", f"can compute {source}")
            self.table.test(row, works, TRUE)
        return replace(term, fails=())


def _constant(node: Node) -> Any:
    if node.operator == "map":
        return {key: _constant(value) for _, (key, value) in node.operands}
    return list(map(_constant, node.operands)) if node.operator == "list" else node.operands[0]


def _as_condition(tree: Node) -> Condition | None:
    """Returns the values that a cell accepts, if it only compares its column with constants of one type."""
    tests = [node for node in tree.walk() if node.operator not in ("and", "or", "not", "subject", "value")]
    if not tests or not all(node.is_condition and node.operands[0] == SUBJECT for node in tests):
        return None
    if sum(node.operator in ("subject", "value") for node in tree.walk()) != 2 * len(tests):
        return None
    if any(node.operands[1].operator != "value" for node in tests):
        return None
    values = [(node.operator, node.operands[1].operands[0]) for node in tests]
    if any(
        sign not in ("=", "!=") and (value is None or kind_of(value) != "number") for sign, value in values
    ):
        raise InvalidValue("only numbers can be compared by order")
    if len({kind_of(value) for _, value in values if value is not None}) > 1:
        raise InvalidValue("it has values of several types, and a column holds one")
    return replace(_values(tree), null=_on_null(tree) is True)


def _values(node: Node) -> Condition:
    """Returns the values other than null for which a test is true."""
    if node.operator == "not":
        return _others(_values(node.operands[0]))
    if node.operator in ("and", "or"):
        parts = [_values(part) for part in node.operands]
        if node.operator == "or" and not any(part.negated for part in parts):
            return Condition(tuple(term for part in parts for term in part.terms))
        first, *rest = parts if node.operator == "and" else map(_others, parts)
        for part in rest:
            first &= part
        return first if node.operator == "and" else _others(first)
    sign, value = node.operator, node.operands[1].operands[0]
    if sign in ("=", "!="):
        return Condition(() if value is None else (value,), sign == "!=")
    is_closed = sign.endswith("=")
    return Condition(
        (Range(high=value, high_closed=is_closed) if "<" in sign else Range(value, low_closed=is_closed),)
    )


def _others(condition: Condition) -> Condition:
    return Condition(condition.terms, not condition.negated)


def _on_null(node: Node) -> bool | None:
    """Returns what a test gives for null, or None if it fails."""
    if node.operator == "not":
        inner = _on_null(node.operands[0])
        return None if inner is None else not inner
    if node.operator in ("and", "or"):
        passing = node.operator == "and"
        return next((found for found in map(_on_null, node.operands) if found is not passing), passing)
    if node.operator in ("=", "!="):
        return (node.operands[1].operands[0] is None) == (node.operator == "=")
    return None
