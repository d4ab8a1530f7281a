"""Reads a GoRules decision model (JDM) as a rulebook that gives the same result.

A model is a graph, along whose edges data flows. Its tables and expression nodes are read into the same
`Model` as DMN's decisions are.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from rules_app.engine import InvalidRulebook, InvalidValue, Problem, quote, unknown

from ..dmn.document import document_of
from ..dmn.formulas import Formulas, Term, either, reading
from ..dmn.model import Model, has_constants, modelled, nested, nested_map, wholes
from ..dmn.syntax import Zen
from ..dmn.tables import Column, Faults, Row, Table
from ..exchange import Imported, Question, Source, Unclear
from .cells import read_table
from .graph import EXPRESSIONS, REQUEST, RESPONSE, SWITCH, TABLE, Node, read_graph


def read(document: Any, source: Source, notes: list[str]) -> Imported:
    """Imports the whole graph or, with the answer `decision`, one table with what leads to it."""
    nodes = read_graph(document)
    tables = {node.name: node for node in nodes if node.type == TABLE}

    def imported(ends: list[Node], more: list[str], *, is_whole: bool) -> Imported:
        def build(model: Model) -> Imported:
            table = _Flow(model, nodes).rules(ends, is_whole=is_whole)
            return Imported(document_of(model, table), [*notes, *more, *model.notes])

        return modelled(build)

    def one_table(name: str, *why: str) -> Imported:
        more = [*why, f"This is the result of the table {quote(name)} alone."]
        if any(node.type == SWITCH for node in tables[name].ancestors()):
            more.append("A switch comes before it, and is not imported. Here the table decides every input.")
        return imported([tables[name]], more, is_whole=False)

    if not tables:
        raise InvalidValue("it is a GoRules model with no decision table")
    if chosen := source.answers.get("decision"):
        if chosen not in tables:
            raise InvalidValue(unknown("table", chosen, tables))
        return one_table(chosen)
    try:
        return imported(_ends(nodes), [], is_whole=True)
    except (InvalidValue, InvalidRulebook) as error:
        cause = "the whole model cannot be imported: " + "; ".join(str(error).split("\n")[:3])
    if len(tables) == 1:
        return one_table(next(iter(tables)), f"As {cause}.")
    problem = Problem((source.name,), f"{cause}. Choose one table, to import with what leads to it")
    raise Unclear([Question("decision", problem, {name: f"the table {name}" for name in tables})])


def _ends(nodes: list[Node]) -> list[Node]:
    """Returns the nodes whose data is the result: those before the response, or else those at the end."""
    reached = [node for node in nodes if any(one.type == REQUEST for one in node.ancestors())]
    responses = [node for node in reached if node.type == RESPONSE]
    feeding = {parent for node in nodes for parent in node.parents}
    ends = responses[0].parents if responses else [node for node in reached if node not in feeding]
    if responses[1:] or not ends:
        raise InvalidValue("it needs edges from its request to one response")
    for node in {one: None for end in ends for one in (end, *end.ancestors())}:
        if node.type not in (REQUEST, TABLE, EXPRESSIONS):
            raise InvalidValue(node.refusal)
    return ends


class _Flow:
    """Works out which field each path means at each node."""

    def __init__(self, model: Model, nodes: list[Node]) -> None:
        self.model, self.nodes = model, nodes

    def rules(self, ends: list[Node], *, is_whole: bool) -> Table:
        """Returns the rules that give all that the nodes add to the request."""
        model, last = self.model, ends[0]
        passed = [node for end in ends for node in self.passing(end)] if is_whole else ends
        about = Table(last.name, "", "")
        if any(node.collects and not node.output_path for node in passed):
            if not ends[1:] and last.collects and not last.output_path:
                model.give({last.name: model.combined(self.table(last), last.name, as_maps=True)})
                return model.returning(about)
            raise InvalidValue("a table that collects has no output path, so its list cannot be merged")
        paths = list(dict.fromkeys(path for node in reversed(passed) for path in node.writes))
        if not paths:
            raise InvalidValue("it adds nothing to its request")
        others = [path for node in passed if node is not last for path in node.writes]
        is_apart = {wholes(path)[0] for path in others}.isdisjoint(wholes(path)[0] for path in last.writes)
        if (
            last.type != TABLE
            or last.collects
            or ends[1:]
            or not is_apart
            or not has_constants(self.table(last))
        ):
            self.give(
                {path: self.found(ends, path) if is_whole else self.written(last, path) for path in paths}
            )
            return model.returning(about)
        self.give({path: self.found(ends, path) for path in dict.fromkeys(others)})
        table = self.table(last)
        rows = [replace(row, outputs=_as_result(last, row)) for row in table.rows]
        return replace(table, rows=rows + [Row(0, "default", {}, {}, "No row matches")] * bool(others))

    def give(self, results: dict[str, Column]) -> None:
        """Returns dotted paths as one structure, unless an input is a part of it too."""
        named: dict[str, Column] = {}
        for root in dict.fromkeys(wholes(path)[0] for path in results):
            parts = {path: column for path, column in results.items() if wholes(path)[0] == root}
            if root in parts or self.model.is_input(root):
                named |= parts
            else:
                code = nested_map((path.partition(".")[2], column.code) for path, column in parts.items())
                named[root] = self.model.computed(Term(code, Column("", "any")), root)
        self.model.give(named)

    def passing(self, end: Node) -> Iterator[Node]:
        """Yields a node, and those whose data passes through it."""
        found = [end]
        for node in found:
            found += [parent for parent in node.parents if node.passes and parent not in found]
            yield node

    def table(self, node: Node) -> Table:
        formulas = Formulas(partial(self.seen_by, node), self.model.kinds, is_zen=True)
        return self.model.once((node, "table"), partial(read_table, node, self.model, formulas), node.name)

    def seen_by(self, node: Node, path: str) -> Column:
        if path.startswith("$"):
            raise InvalidValue(f"{quote(path)} cannot be imported here")
        return self.found(node.parents, ".".join(filter(None, (node.input_field, path))))

    def found(self, parents: list[Node], path: str) -> Column:
        """Returns the field that holds a path in the merged data of some nodes."""
        if column := self.merged(parents, path):
            return column
        if any(node.type == REQUEST for parent in parents for node in self.passing(parent)):
            return self.model.input(path)
        raise InvalidValue(f"no node before it gives {quote(path)}, or passes it through")

    def merged(self, parents: list[Node], path: str) -> Column | None:
        """Returns the field for a path that some node writes, or None if only the request gives it."""
        columns = {self.after(parent, path) for parent in parents} - {None}
        if len(columns) > 1:
            raise InvalidValue(f"several nodes give {quote(path)} side by side, and either may win")
        return columns.pop() if columns else None

    def after(self, node: Node, path: str) -> Column | None:
        def find() -> Column | None:
            if node.type not in (REQUEST, TABLE, EXPRESSIONS, SWITCH) or (
                node.collects and not node.output_path
            ):
                raise InvalidValue(f"{quote(path)} may come from {quote(node.name)}: {node.refusal}")
            if any(one != path and (one in wholes(path) or path in wholes(one)) for one in node.writes):
                raise InvalidValue(f"{quote(node.name)} writes a part or the whole of {quote(path)}")
            if path not in node.writes:
                return self.merged(node.parents, path) if node.passes else None
            column = self.written(node, path)
            if node.type != TABLE or not node.passes or not self.may_skip(node, path):
                return column
            earlier = self.merged(node.parents, path) or self.model.inputs.get(path)
            if earlier is None and path in self.model.reserved:
                earlier = self.found(node.parents, path)
            if earlier is None:
                return column
            return self.model.computed(either(reading(column), reading(earlier), self.model.kinds), path)

        return self.model.once((node, "after", path), find, node.name)

    def may_skip(self, node: Node, path: str) -> bool:
        """Whether a table may leave a path as it was: if no row matches, or the row's output is null."""
        rows = self.table(node).rows
        values = (row.outputs.get(node.writes[path]) for row in rows)
        is_total = any(not row.conditions for row in rows)
        return not node.collects and (not is_total or any(v is None or isinstance(v, Term) for v in values))

    def written(self, node: Node, path: str) -> Column:
        if node.type == EXPRESSIONS:
            return self.expression(node, node.writes[path], path)
        table = self.table(node)
        if node.collects:
            return self.model.combined(table, path, as_maps=True)
        return self.model.value(table, node.writes[path], path)

    def expression(self, node: Node, key: str, name: str) -> Column:
        """Returns the field for one line of an expression node, in which `$.key` reads an earlier line."""
        node.check_supported()
        lines, faults = node.expressions, Faults(node.name)

        def resolve(path: str) -> Column:
            earlier = path.removeprefix("$.")
            if earlier != path and earlier in list(lines)[: list(lines).index(key)]:
                return self.expression(node, earlier, earlier)
            return self.seen_by(node, path)

        def make() -> Column:
            with faults.at(quote(key)):
                term = Formulas(resolve, self.model.kinds, is_zen=True).term(
                    Zen(lines[key]).whole_expression()
                )
                column = self.model.computed(term, name)
                # Where GoRules stops with an error, the field is missing, and nothing is decided.
                column.optional = bool(term.null) or not term.fails
            faults.refuse_if_any()
            return column

        return self.model.once((node, "line", key), make, node.name)


def _as_result(node: Node, row: Row) -> dict[str, Any]:
    values = ((path, row.outputs[output]) for path, output in node.writes.items())
    return nested((path, value) for path, value in values if value is not None)
