"""The nodes of a GoRules model, and the edges between them."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from rules_app.engine import InvalidValue, quote

from ..dmn.model import wholes

MAX_NODES = 500
REQUEST, RESPONSE = "inputNode", "outputNode"
TABLE, EXPRESSIONS, SWITCH = "decisionTableNode", "expressionNode", "switchNode"

_KINDS = {
    SWITCH: "a switch",
    "functionNode": "JavaScript",
    "decisionNode": "a call of another model",
    TABLE: "a table that collects, with no output path",
}
_PATH = re.compile(r"[\w-]+(?: [\w-]+)*(?:\.[\w-]+)*")


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True)


class Header(_Part):
    id: str
    name: str | None = None
    field: str | None = None


class _Line(_Part):
    key: str = ""
    value: str = ""


class Content(_Part):
    hit_policy: str = "first"
    inputs: list[Header] = []
    outputs: list[Header] = []
    rules: list[dict[str, str | None]] = []
    expressions: list[_Line] = []
    pass_through: bool | None = None
    input_field: str | None = None
    output_path: str | None = None
    execution_mode: str | None = None


class _Entry(_Part):
    id: str
    type: str
    name: str = ""
    content: Any = None


class _Edge(_Part):
    source_id: str
    target_id: str


class _Graph(_Part):
    nodes: list[_Entry]
    edges: list[_Edge] = []


@dataclass(eq=False)
class Node:
    type: str
    name: str
    content: Content
    parents: "list[Node]" = field(default_factory=list)

    @property
    def passes(self) -> bool:
        """Whether the data that reaches it goes on, beside its own."""
        return bool(self.content.pass_through) or self.type == SWITCH

    @property
    def collects(self) -> bool:
        return self.type == TABLE and self.content.hit_policy == "collect"

    @property
    def input_field(self) -> str:
        return (self.content.input_field or "").strip()

    @property
    def output_path(self) -> str:
        return (self.content.output_path or "").strip()

    @property
    def refusal(self) -> str:
        return f"the node {quote(self.name)} is {_KINDS.get(self.type, f'of the type {quote(self.type)}')}"

    @cached_property
    def expressions(self) -> dict[str, str]:
        lines = [line for line in self.content.expressions if line.key.strip() and line.value.strip()]
        self.check_paths([line.key.strip() for line in lines])
        return {line.key.strip(): line.value for line in lines}

    @cached_property
    def outputs(self) -> dict[str, str]:
        """The ids of a table's output columns, by their fields."""
        named = [((header.field or "").strip(), header.id) for header in self.content.outputs]
        self.check_paths([path for path, _ in named if path])
        return {path: column for path, column in named if path}

    @cached_property
    def writes(self) -> dict[str, str]:
        """The output or key that gives each path of its result."""
        if self.collects:
            return {self.output_path: ""}
        keys = self.outputs if self.type == TABLE else self.expressions
        return {".".join(filter(None, (self.output_path, key))): key for key in keys}

    def check_paths(self, paths: list[str]) -> None:
        for path in paths:
            if not _PATH.fullmatch(path):
                raise InvalidValue(f"the output {quote(path)} of {quote(self.name)} is not a plain path")
            if sum(paths.count(whole) for whole in wholes(path)) > 1:
                raise InvalidValue(f"{quote(self.name)} writes {quote(path)} more than once")

    def check_supported(self) -> None:
        if self.content.execution_mode not in (None, "single"):
            raise InvalidValue(
                f"{quote(self.name)} runs for each element of a list, which cannot be imported"
            )
        if self.content.hit_policy not in ("first", "collect"):
            raise InvalidValue(
                f"the hit policy {quote(self.content.hit_policy)} of {quote(self.name)} is unknown"
            )

    def ancestors(self) -> "list[Node]":
        found = dict.fromkeys(self.parents)
        waiting = list(found)
        while waiting:
            new = [parent for parent in waiting.pop().parents if parent not in found]
            found |= dict.fromkeys(new)
            waiting += new
        return list(found)


def read_graph(document: Any) -> list[Node]:
    try:
        graph, nodes = _Graph.model_validate(document), dict[str, Node]()
        if len(graph.nodes) > MAX_NODES:
            raise InvalidValue(f"it has more than {MAX_NODES} nodes")
        for entry in graph.nodes:
            content = Content.model_validate(entry.content if entry.type in (TABLE, EXPRESSIONS) else {})
            name = " ".join(entry.name.split()) or entry.id
            is_repeated = any(node.name == name for node in nodes.values())
            nodes[entry.id] = Node(entry.type, f"{name} {len(nodes) + 1}" if is_repeated else name, content)
    except ValidationError as error:
        place, fault = ".".join(map(str, error.errors()[0]["loc"])), error.errors()[0]["msg"].lower()
        raise InvalidValue(f"it is a damaged GoRules model: at {quote(place)}, {fault}") from None
    for edge in graph.edges:
        if not {edge.source_id, edge.target_id} <= nodes.keys():
            raise InvalidValue("it is a damaged GoRules model: an edge joins a node that it does not have")
        nodes[edge.target_id].parents.append(nodes[edge.source_id])
    if looped := next((node for node in nodes.values() if node in node.ancestors()), None):
        raise InvalidValue(f"its edges lead from {quote(looped.name)} back to it")
    return list(nodes.values())
