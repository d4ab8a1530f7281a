"""Writes a rulebook as a DMN 1.3 model, the version that most tools open, with the hit policy FIRST."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rules_app import engine

from ..exchange import Document, Exported, write_mark
from .extension import ACTION_KEYS, DECISION_ID, NAMESPACE, Extension, RuleNotes, as_xml_text
from .feel import as_name, is_name, kind_of, write_constant, write_tests

Data = dict[str, Any]

_NAMESPACES = {
    "xmlns": "https://www.omg.org/spec/DMN/20191111/MODEL/",
    "xmlns:dmndi": "https://www.omg.org/spec/DMN/20191111/DMNDI/",
    "xmlns:dc": "http://www.omg.org/spec/DMN/20180521/DC/",
    "xmlns:di": "http://www.omg.org/spec/DMN/20180521/DI/",
    "xmlns:interlock": NAMESPACE,
}
_TYPES = {"enum": "string", "integer": "number"}
_WIDTH, _STEP = 160, 200


def write(document: Document, mark: UUID | None) -> Exported:
    root = _Exporter(engine.build(document)).definitions(mark)
    indent(root)
    return Exported(tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n")


def extension_of(rulebook: engine.Rulebook) -> Extension:
    return _Exporter(rulebook).extension()


class _Exporter:
    """Builds a rulebook's XML. `action` and its options are outputs, unless the rules only return values."""

    def __init__(self, rulebook: engine.Rulebook) -> None:
        self.rulebook, self.fields = rulebook, rulebook.catalog.fields
        enabled = rulebook.enabled_rules
        self.rules = {f"rule_{number}": rule for number, rule in enumerate(enabled, 1)}
        self.inputs = _feel_names(rulebook.columns_for(None), paths=True)
        keys = list(dict.fromkeys(key for rule in enabled for key in rule.instruction.constants))
        written = {key for rule in enabled for key in rule.spec.to_data()}
        used = [key for key in ACTION_KEYS[1:] if key in written]
        only_returns = keys and not used and all(rule.spec.action == "ACT_RETURN" for rule in enabled)
        self.action_keys = [] if only_returns else ["action", *used]
        self.outputs = _feel_names(keys, taken=ACTION_KEYS if self.action_keys else ())
        self.sources = list(dict.fromkeys(name.partition(".")[0] for name in self.inputs))
        self.title = as_xml_text(rulebook.catalog.settings.name) or "Decision"

    def definitions(self, mark: UUID | None) -> Element:
        about = {
            "id": write_mark(mark) if mark else "interlock",
            "name": self.title,
            "namespace": "urn:interlock:model",
            "exporter": "Interlock",
        }
        root = Element("definitions", _NAMESPACES | about)
        kept = self.extension().to_text()
        SubElement(SubElement(root, "extensionElements"), "interlock:rulebook").text = kept
        (name,) = _feel_names([self.title], taken=self.sources)
        decision = SubElement(root, "decision", id=DECISION_ID, name=name)
        SubElement(decision, "variable", id="result", name=name, typeRef="Any")
        for number, source in enumerate(self.sources, 1):
            requirement = SubElement(decision, "informationRequirement", id=f"requirement_{number}")
            SubElement(requirement, "requiredInput", href=f"#data_{number}")
            data = SubElement(root, "inputData", id=f"data_{number}", name=source)
            kind = self.type_of(source) if source in self.inputs else "Any"
            SubElement(data, "variable", id=f"variable_{number}", name=source, typeRef=kind)
        self.table(SubElement(decision, "decisionTable", id="table", hitPolicy="FIRST"))
        _draw(root, len(self.sources))
        return root

    def extension(self) -> Extension:
        document = dict(self.rulebook.document)
        elements = {rule.id: element for element, rule in self.rules.items()}
        rules = []
        for rule in document.pop("rules"):
            if element := elements.get(rule["id"]):
                rest = {
                    key: part for key, part in rule.items() if key not in ("when", "params", *ACTION_KEYS)
                }
                rules.append(RuleNotes(element=element, rule=rest, params=list(rule.get("params", ()))))
            else:
                rules.append(RuleNotes(rule=rule))
        fields, intents = document.pop("fields"), document.pop("intents", {})
        return Extension(
            rulebook=document,
            fields=fields,
            intents=intents,
            rules=rules,
            inputs={alias: name for alias, name in self.inputs.items() if alias != name},
            outputs={alias: key for alias, key in self.outputs.items() if alias != key},
            has_actions=bool(self.action_keys),
        )

    def type_of(self, column: str) -> str:
        kind = self.fields[self.inputs[column]].type
        return _TYPES.get(kind, kind)

    def table(self, table: Element) -> None:
        for number, (alias, name) in enumerate(self.inputs.items(), 1):
            column, spec = SubElement(table, "input", id=f"input_{number}", label=name), self.fields[name]
            _entry(column, "inputExpression", alias, typeRef=self.type_of(alias))
            if spec.values:
                allowed = spec.values + [None] * spec.optional
                _entry(column, "inputValues", ", ".join(map(write_constant, allowed)))
        results = {element: self.results(rule) for element, rule in self.rules.items()}
        for number, name in enumerate((*self.action_keys, *self.outputs), 1):
            kinds = {kind_of(row[name]) for row in results.values() if row[name] is not None}
            kind = kinds.pop() if len(kinds) == 1 and kinds.isdisjoint(("list", "object")) else "Any"
            SubElement(table, "output", id=f"output_{number}", name=name, typeRef=kind)
        for element, rule in self.rules.items():
            self.row(SubElement(table, "rule", id=element), rule, results[element].values())

    def results(self, rule: engine.Rule) -> Data:
        own = {"confirm": False, "approval": False} | rule.spec.to_data()
        params = {alias: rule.instruction.constants.get(key) for alias, key in self.outputs.items()}
        return {key: own.get(key) for key in self.action_keys} | params

    def row(self, row: Element, rule: engine.Rule, results: Iterable[Any]) -> None:
        if words := as_xml_text(rule.spec.name):
            SubElement(row, "description").text = words
        for name in self.inputs.values():
            spec = self.fields[name]
            tests = write_tests(rule.cells.get(name), dates=spec.type == "date", optional=spec.optional)
            _entry(row, "inputEntry", tests)
        for value in results:
            _entry(row, "outputEntry", write_constant(value))


def _entry(parent: Element, tag: str, text: str, **attributes: str) -> None:
    SubElement(SubElement(parent, tag, attributes), "text").text = text


def _feel_names(names: list[str], taken: Iterable[str] = (), *, paths: bool = False) -> dict[str, str]:
    """Maps a valid FEEL name to each of the rulebook's names. A name is respelt only if it must be."""
    reserved, found = set(taken), dict[str, str]()
    for name in names:
        alias, parts = name, name.split(".")
        is_inside = any(".".join(parts[:end]) in names for end in range(1, len(parts)))
        if not is_name(name) or name in reserved or (parts[1:] and (is_inside or not paths)):
            alias = as_name(name)
            while alias in (*reserved, *found) or any(f"{other}.".startswith(f"{alias}.") for other in names):
                alias += "_"
        found[alias] = name
    return found


def _draw(root: Element, inputs: int) -> None:
    """Adds a diagram, without which modelling tools show an empty model."""
    diagram = SubElement(SubElement(root, "dmndi:DMNDI"), "dmndi:DMNDiagram", id="diagram")
    middle = 100 + _STEP * max(inputs - 1, 0) // 2
    lefts = {number: 100 + _STEP * (number - 1) for number in range(1, inputs + 1)}
    places = {DECISION_ID: (middle, 80)} | {f"data_{number}": (x, 300) for number, x in lefts.items()}
    for element, (x, y) in places.items():
        shape = SubElement(diagram, "dmndi:DMNShape", id=f"shape_{element}", dmnElementRef=element)
        SubElement(shape, "dc:Bounds", x=str(x), y=str(y), width=str(_WIDTH), height="60")
    for number, left in lefts.items():
        edge = SubElement(
            diagram, "dmndi:DMNEdge", id=f"edge_{number}", dmnElementRef=f"requirement_{number}"
        )
        for x, y in ((left, 300), (middle, 140)):
            SubElement(edge, "di:waypoint", x=str(x + _WIDTH // 2), y=str(y))
