"""Writes a rulebook as a DMN 1.3 model, the version that most tools open, with a decision for each table."""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from graphlib import TopologicalSorter
from typing import Any
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rules_app import engine

from ..exchange import Document, Exported, write_mark
from .extension import (
    ACTION_KEYS,
    DECISION_ID,
    NAMESPACE,
    ZERO_ROW,
    Extension,
    RuleNotes,
    TableNotes,
    as_xml_text,
)
from .feel import as_name, is_name, kind_of, write_constant, write_tests
from .policies import COMBINING

Data = dict[str, Any]

_NAMESPACES = {
    "xmlns": "https://www.omg.org/spec/DMN/20191111/MODEL/",
    "xmlns:dmndi": "https://www.omg.org/spec/DMN/20191111/DMNDI/",
    "xmlns:dc": "http://www.omg.org/spec/DMN/20180521/DC/",
    "xmlns:di": "http://www.omg.org/spec/DMN/20180521/DI/",
    "xmlns:interlock": NAMESPACE,
}
_TYPES = {"enum": "string", "integer": "number"}
_POLICIES = {how: policy for policy, how in COMBINING.items()} | {"first": "FIRST", "list": "RULE ORDER"}
# A value table's id is its name, by which Camunda 8 reads it, unless that could be another element's id.
_FREE_ID = re.compile(r"(?!(?:interlock.*|result|table|diagram|shape_.*|.*_[0-9].*)$)[A-Za-z][A-Za-z0-9_]*")
_WIDTH, _STEP = 160, 200


def write(document: Document, mark: UUID | None) -> Exported:
    rulebook = engine.build(document)
    indent(root := _Exporter(rulebook).definitions(mark))
    notes = [
        f"Where no row of {name} matches, it is null here, and a DMN engine gives 0 or an empty list."
        for name, table in rulebook.catalog.tables.items()
        if table.spec.optional and table.combine in ("count", "list")
    ]
    return Exported(tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n", notes)


def extension_of(rulebook: engine.Rulebook) -> Extension:
    return _Exporter(rulebook).extension()


class _Exporter:
    """Builds a rulebook's XML. `action` and its options are outputs, unless the rules only return values."""

    def __init__(self, rulebook: engine.Rulebook) -> None:
        self.rulebook, self.fields = rulebook, rulebook.catalog.fields
        enabled = rulebook.enabled_rules
        self.rules = {f"rule_{number}": rule for number, rule in enumerate(enabled, 1)}
        self.tables = tables = rulebook.catalog.tables
        tested = [*rulebook.columns_for(None), *(name for table in tables.values() for name in table.columns)]
        self.inputs = _feel_names(list(dict.fromkeys([*tested, *tables])), flat=tables)
        self.aliases = {name: alias for alias, name in self.inputs.items()}
        keys = list(dict.fromkeys(key for rule in enabled for key in rule.instruction.constants))
        written = {key for rule in enabled for key in rule.spec.to_data()}
        used = [key for key in ACTION_KEYS[1:] if key in written]
        only_returns = keys and not used and all(rule.spec.action == "ACT_RETURN" for rule in enabled)
        self.action_keys = [] if only_returns else ["action", *used]
        self.outputs = _feel_names(keys, taken=ACTION_KEYS if self.action_keys else (), flat=keys)
        sources = dict.fromkeys(self.source_of(name) for name in tested if name not in tables)
        # The id of the input data or the decision that gives each name.
        self.ids = {source: f"data_{number}" for number, source in enumerate(sources, 1)}
        for number, alias in enumerate(map(self.aliases.__getitem__, tables), 1):
            self.ids[alias] = alias if _FREE_ID.fullmatch(alias) else f"values_{number}"
        self.requires: dict[str, list[str]] = {}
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
        (name,) = _feel_names([self.title], taken=self.ids, flat=[self.title])
        self.table(
            self.decision(root, DECISION_ID, name, "Any", [*self.rulebook.columns_for(None), *self.tables])
        )
        for name, table in self.tables.items():
            self.value_table(root, self.aliases[name], table)
        for source, element in self.ids.items():
            if element not in self.requires:
                data = SubElement(root, "inputData", id=element, name=source)
                kind = self.type_of(source) if source in self.inputs else "Any"
                SubElement(data, "variable", id=f"variable_{element[5:]}", name=source, typeRef=kind)
        _draw(root, self.requires)
        return root

    def source_of(self, name: str) -> str:
        return self.aliases[name].partition(".")[0]

    def decision(self, root: Element, element: str, name: str, kind: str, reads: Iterable[str]) -> Element:
        """Adds a decision that requires what it reads, and returns its empty table."""
        place = len(self.requires)
        decision = SubElement(root, "decision", id=element, name=name)
        SubElement(decision, "variable", id=f"result_{place}", name=name, typeRef=kind)
        tags = {self.ids[self.source_of(one)]: "Decision" if one in self.tables else "Input" for one in reads}
        self.requires[element] = list(tags)
        for number, (source, tag) in enumerate(tags.items(), 1):
            requirement = SubElement(decision, "informationRequirement", id=f"requirement_{place}_{number}")
            SubElement(requirement, f"required{tag}", href=f"#{source}")
        return SubElement(decision, "decisionTable", id=f"table_{place}", hitPolicy="FIRST")

    def value_table(self, root: Element, alias: str, values: engine.ValueTable) -> None:
        element, kind = self.ids[alias], values.spec.type
        result = "Any" if values.combine == "list" else self.type_of(alias)
        table = self.decision(root, element, alias, result, values.columns)
        policy, _, aggregation = _POLICIES[values.combine].replace("COLLECT ", "COLLECT/").partition("/")
        table.attrib |= {"hitPolicy": policy} | ({"aggregation": aggregation} if aggregation else {})
        self.columns(table, values.columns)
        SubElement(table, "output", id=f"{element}_0_output", name=alias, typeRef=_TYPES.get(kind, kind))
        for row_id, row in _row_elements(element, values).items():
            value = date.fromisoformat(row.value) if kind == "date" and row.value else row.value
            self.row(SubElement(table, "rule", id=row_id), row.spec.name, values.columns, row.cells, [value])
        if values.combine == "sum" and not values.spec.optional:
            zero = SubElement(table, "rule", id=f"{element}_0{ZERO_ROW}")
            self.row(zero, "With no other row, the sum is 0", values.columns, {}, [0])

    def extension(self) -> Extension:
        document = dict(self.rulebook.document)
        rules = _notes(document.pop("rules"), self.rules, ("params", *ACTION_KEYS))
        tables = {}
        for name, table in document.pop("tables", {}).items():
            element = self.ids[self.aliases[name]]
            rows = _notes(table["rows"], _row_elements(element, self.tables[name]), ("value",))
            rest = {key: part for key, part in table.items() if key not in ("rows", "combine")}
            tables[name] = TableNotes(element=element, table=rest, rows=rows)
        fields, intents = document.pop("fields"), document.pop("intents", {})
        return Extension(
            rulebook=document,
            fields=fields,
            intents=intents,
            rules=rules,
            tables=tables,
            inputs={alias: name for alias, name in self.inputs.items() if alias != name},
            outputs={alias: key for alias, key in self.outputs.items() if alias != key},
            has_actions=bool(self.action_keys),
        )

    def type_of(self, column: str) -> str:
        kind = self.fields[self.inputs[column]].type
        return _TYPES.get(kind, kind)

    def columns(self, table: Element, names: Iterable[str]) -> None:
        for number, name in enumerate(names, 1):
            alias, spec = self.aliases[name], self.fields[name]
            column = SubElement(table, "input", id=f"{table.get('id')}_input_{number}", label=name)
            _entry(column, "inputExpression", alias, typeRef=self.type_of(alias))
            if spec.values:
                allowed = spec.values + [None] * spec.optional
                _entry(column, "inputValues", ", ".join(map(write_constant, allowed)))

    def table(self, table: Element) -> None:
        self.columns(table, columns := self.rulebook.columns_for(None))
        results = {element: self.results(rule) for element, rule in self.rules.items()}
        for number, name in enumerate((*self.action_keys, *self.outputs), 1):
            kinds = {kind_of(row[name]) for row in results.values() if row[name] is not None}
            kind = kinds.pop() if len(kinds) == 1 and kinds.isdisjoint(("list", "object")) else "Any"
            SubElement(table, "output", id=f"output_{number}", name=name, typeRef=kind)
        for element, rule in self.rules.items():
            row = SubElement(table, "rule", id=element)
            self.row(row, rule.spec.name, columns, rule.cells, results[element].values())

    def results(self, rule: engine.Rule) -> Data:
        own = {"confirm": False, "approval": False} | rule.spec.to_data()
        params = {alias: rule.instruction.constants.get(key) for alias, key in self.outputs.items()}
        return {key: own.get(key) for key in self.action_keys} | params

    def row(
        self,
        row: Element,
        title: str,
        columns: Iterable[str],
        cells: Mapping[str, engine.Cell],
        results: Iterable[Any],
    ) -> None:
        if words := as_xml_text(title):
            SubElement(row, "description").text = words
        for name in columns:
            spec = self.fields[name]
            tests = write_tests(cells.get(name), dates=spec.type == "date", optional=spec.optional)
            _entry(row, "inputEntry", tests)
        for value in results:
            _entry(row, "outputEntry", write_constant(value))


def _row_elements(element: str, table: engine.ValueTable) -> dict[str, engine.ValueRow[Any]]:
    return {f"{element}_{number}_row": row for number, row in enumerate(table.enabled, 1)}


def _notes(entries: list[Data], written: Mapping[str, Any], outputs: Iterable[str]) -> list[RuleNotes]:
    """Returns what the XML lacks of each rule or row. `written` has those in it, by their element's id."""
    elements, notes = {entry.id: element for element, entry in written.items()}, []
    for entry in entries:
        if element := elements.get(entry["id"]):
            rest = {key: part for key, part in entry.items() if key not in ("when", *outputs)}
            notes.append(RuleNotes(element=element, rule=rest, params=list(entry.get("params", ()))))
        else:
            notes.append(RuleNotes(rule=entry))
    return notes


def _entry(parent: Element, tag: str, text: str, **attributes: str) -> None:
    SubElement(SubElement(parent, tag, attributes), "text").text = text


def _feel_names(names: list[str], taken: Iterable[str] = (), *, flat: Collection[str]) -> dict[str, str]:
    """Maps a valid FEEL name to each of the rulebook's names. A name is respelt only if it must be.

    The names in `flat` cannot be paths.
    """
    reserved, found = set(taken), dict[str, str]()
    for name in names:
        alias, parts = name, name.split(".")
        is_inside = any(".".join(parts[:end]) in names for end in range(1, len(parts)))
        if not is_name(name) or name in reserved or (parts[1:] and (is_inside or name in flat)):
            alias = as_name(name)
            while alias in (*reserved, *found) or any(f"{other}.".startswith(f"{alias}.") for other in names):
                alias += "_"
        found[alias] = name
    return found


def _draw(root: Element, requires: Mapping[str, list[str]]) -> None:
    """Adds a diagram, without which modelling tools show an empty model."""
    diagram = SubElement(SubElement(root, "dmndi:DMNDI"), "dmndi:DMNDiagram", id="diagram")
    levels, places = dict[str, int](), dict[str, tuple[int, int]]()
    for element in TopologicalSorter(requires).static_order():
        levels[element] = max((levels[source] + 1 for source in requires.get(element, ())), default=0)
    for element, level in levels.items():
        y = 80 + _STEP * (levels[DECISION_ID] - level)
        x = 100 + _STEP * sum(top == y for _, top in places.values())
        places[element] = x, y
        shape = SubElement(diagram, "dmndi:DMNShape", id=f"shape_{element}", dmnElementRef=element)
        SubElement(shape, "dc:Bounds", x=str(x), y=str(y), width=str(_WIDTH), height="60")
    for place, (element, sources) in enumerate(requires.items()):
        for number, source in enumerate(sources, 1):
            link = f"{place}_{number}"
            edge = SubElement(
                diagram, "dmndi:DMNEdge", id=f"edge_{link}", dmnElementRef=f"requirement_{link}"
            )
            for (x, y), down in ((places[source], 0), (places[element], 60)):
                SubElement(edge, "di:waypoint", x=str(x + _WIDTH // 2), y=str(y + down))
