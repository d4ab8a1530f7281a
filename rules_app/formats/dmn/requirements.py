"""Reads a DMN decision, and the decisions that it requires, into a `Model`."""

from collections.abc import Mapping
from functools import partial
from xml.etree.ElementTree import Element

from rules_app.engine import InvalidRulebook, InvalidValue, Problem, quote

from ..exchange import Question, Unclear
from .elements import expression_of, name_of, text_of
from .extension import Extension
from .formulas import Formulas
from .item_types import ItemTypes
from .logic import Logic, label_of, logic_of, not_a_table, required_by
from .model import Model
from .policies import COMBINING, check_policy
from .syntax import Feel
from .table_reader import TableReader, restrict
from .tables import CELL_KINDS, Column, Table

# The answer, under `column:DECISION`, by which callers give that decision's result.
AS_INPUT = "input"


class Requirements:
    def __init__(
        self, root: Element, model: Model, answers: Mapping[str, str], kept: Extension | None
    ) -> None:
        self.root, self.types, self.model, self.answers = root, ItemTypes(root), model, answers
        self.aliases = kept.inputs if kept else {}
        self.exported = {notes.element: name for name, notes in kept.tables.items()} if kept else {}
        self.used: set[Element] = set()

    def read(self, owner: Element) -> Table:
        """Returns the table of rules that gives the decision's result."""
        logic, model = self.logic(owner), self.model
        if logic.table is None:
            model.give({logic.name: self.result(owner, "", logic.name)})
            table = model.returning(Table(logic.name, text_of(owner, "description"), ""))
        else:
            name, *others = (table := self.table(owner)).outputs
            table = model.as_rules(table, logic.name if others else name)
        for decision in self.root.findall("decision"):
            if name := self.exported.get(decision.get("id", ""), ""):
                self.result(decision, "", name)
        for decision in (owner, *self.required(owner)):
            self.add_unread_inputs(self.logic(decision))
            if decision is not owner and decision not in self.used:
                model.notes.append(
                    f"Nothing reads the decision {quote(label_of(decision))}, so it is left out."
                )
        return table

    def logic(self, owner: Element) -> Logic:
        return self.model.once((owner, "logic"), partial(logic_of, self.root, self.types, owner))

    def required(self, owner: Element) -> list[Element]:
        return self.model.once((owner, "required"), partial(required_by, self.root, owner))

    def table(self, owner: Element) -> Table:
        def read() -> Table:
            logic = self.logic(owner)
            formulas = Formulas(partial(self.parameter, owner), self.model.kinds)
            names = [*self.names(owner), *logic.bindings]
            reader = TableReader(self.root, self.types, logic, self.model, formulas, names)
            check_policy(logic.name, reader.table.policy)
            return reader.read()

        return self.model.once((owner, "table"), read, label_of(owner))

    def names(self, owner: Element) -> list[str]:
        return [*self.logic(owner).inputs, *self.offered(owner)]

    def offered(self, owner: Element) -> dict[str, list[tuple[Element, str]]]:
        """Returns the names by which a decision can read those that it requires, each with the output meant.

        DMN reads a decision by its name, Camunda 8 by its id, and Camunda 7 by the names of its outputs.
        """

        def find() -> dict[str, list[tuple[Element, str]]]:
            own, by_output = {}, dict[str, list[tuple[Element, str]]]()
            for decision in reversed(self.required(owner)):
                table = self.logic(decision).table
                outputs = [name_of(output) for output in ([] if table is None else table.findall("output"))]
                for name in filter(
                    None, (decision.get("id"), name_of(decision), name_of(decision.find("variable")))
                ):
                    own[name] = [(decision, "")]
                    own |= {f"{name}.{output}": [(decision, output)] for output in outputs if outputs[1:]}
                for output in filter(None, outputs):
                    by_output.setdefault(output, []).append((decision, output if outputs[1:] else ""))
            return by_output | own

        return self.model.once((owner, "offered"), find)

    def parameter(self, owner: Element, path: str) -> Column:
        """Returns the field for a name in a table, which in a knowledge model may be a parameter."""
        for name, argument in self.logic(owner).bindings.items():
            if f"{path}.".startswith(f"{name}."):
                tree = Feel(argument, self.names(owner)).whole_expression()
                if tree.operator == "name":
                    return self.field(owner, tree.operands[0] + path.removeprefix(name))
                if path != name:
                    raise InvalidValue(f"{quote(path)} is a part of what an expression gives")
                return self.model.written(self.formulas(owner).term(tree), argument)
        return self.field(owner, path)

    def formulas(self, owner: Element) -> Formulas:
        return Formulas(partial(self.field, owner), self.model.kinds)

    def field(self, owner: Element, path: str) -> Column:
        """Returns the field that a name means in a decision: a required decision's result, or an input."""
        logic, offered = self.logic(owner), self.offered(owner)
        name = next((name for name in sorted(offered, reverse=True) if f"{path}.".startswith(f"{name}.")), "")
        # Camunda 7's input data are only labels in a diagram, and have no variable.
        if not name or name in logic.variables:
            return self.input(logic, path)
        (decision, output), *others = offered[name]
        label = label_of(decision)
        if self.answers.get(f"column:{label}") == AS_INPUT:
            self.used.add(decision)
            (column := self.input(logic, path)).optional = False
            return column
        if others:
            raise InvalidValue(f"both {quote(label)} and {quote(label_of(others[0][0]))} give {quote(name)}")
        try:
            if path != name:
                raise InvalidValue(
                    f"{quote(path)} is not the result of {quote(label)}, or one of its outputs"
                )
            return self.result(decision, output, self.exported.get(decision.get("id", ""), path))
        except Unclear:
            raise
        except (InvalidValue, InvalidRulebook) as error:
            cause = "; ".join(str(error).split("\n")[:3])
            problem = Problem((logic.name,), f"it requires {quote(label)}, which cannot be imported: {cause}")
            choices = {AS_INPUT: f"callers give {path} as an input, and nothing is decided without it"}
            raise Unclear([Question(f"column:{label}", problem, choices)]) from None

    def input(self, logic: Logic, path: str) -> Column:
        column = self.model.input(self.aliases.get(path, path))
        if declared := logic.inputs.get(path):
            column.kind = column.kind or declared.kind
            restrict(column, *declared.allowed)
        return column

    def result(self, decision: Element, output: str, name: str) -> Column:
        """Returns the field for a decision's result, or for one of its several outputs."""
        self.used.add(decision)
        if self.logic(decision).table is None:
            return self.model.once((decision, "result"), partial(self.formula, decision, name), name)
        table = self.table(decision)
        if table.policy in COMBINING and not output:
            return self.model.combined(table, name)
        if table.policy in COMBINING or (len(table.outputs) > 1 and not output):
            what = "a list with several outputs" if output else "several outputs at once"
            raise InvalidValue(f"{quote(name)} reads {what}; a field holds one")
        return self.model.value(table, output or next(iter(table.outputs)), name)

    def formula(self, decision: Element, name: str) -> Column:
        if not (source := expression_of(decision.find("literalExpression"), self.root)):
            raise InvalidValue(f"{not_a_table(decision)}; only tables and simple expressions can be imported")
        term = self.formulas(decision).term(Feel(source, self.names(decision)).whole_expression())
        return self.model.computed(term, name)

    def add_unread_inputs(self, logic: Logic) -> None:
        """Adds the required inputs that nothing reads, since callers still send them."""
        model = self.model
        for path, item in logic.inputs.items():
            name = self.aliases.get(path, path)
            is_result = any(f"{path}.".startswith(f"{other}.") for other in self.offered(logic.owner))
            if not (item.components or is_result or model.is_input(name) or name in model.derived):
                kind = item.kind if item.kind in (*CELL_KINDS, "list", "object") else ""
                model.inputs[name] = Column(name, kind, is_read=False)
