"""Reads a DMN file as a rulebook that makes the same decisions."""

from collections.abc import Iterator
from itertools import count, product
from math import prod
from typing import Any
from uuid import UUID

from rules_app import engine
from rules_app.engine import InvalidValue, quote

from ..exchange import Imported, Source, read_mark
from ..text import text_of
from .conditions import Condition, cells_for, plain
from .decisions import find_logic
from .elements import parse_definitions
from .extension import ACTION_KEYS, DECISION_ID, Extension, RuleNotes, as_xml_text, read_extension
from .item_types import ItemTypes
from .policies import check_policy, in_order
from .tables import MAX_RULES, Column, Row, Table, TableReader
from .writer import extension_of

MAX_COPIES = 64

Data = dict[str, Any]


def read(source: Source) -> Imported:
    """Reads a model. If it has several decisions, the answer `decision` names the one to import."""
    notes: list[str] = []
    root = parse_definitions(text_of(source, notes))
    types = ItemTypes(root)
    logic = find_logic(root, types, source)
    reader = TableReader(root, types, logic)
    check_policy(logic.name, reader.table.policy)
    table, extension, mark = reader.read(), None, None
    # The mark and the extension describe the table that was exported, not one that was drawn beside it.
    if logic.owner.get("id") == DECISION_ID:
        mark = read_mark(root.get("id"))
        extension = read_extension(root) or _dropped_extension(source, mark, table)
    for name in logic.after:
        notes.append(f"The decision {quote(name)} is not imported. Give its result as an input.")
    if table.policy == "PRIORITY":
        notes.append("The rules are sorted by their outputs' priority. Their ids keep their row numbers.")
    return Imported(_Importer(table, extension).document(), notes, mark=mark)


def _dropped_extension(source: Source, mark: UUID | None, table: Table) -> Extension | None:
    """Rebuilds the extension of a download from which another tool has removed it.

    Without the extension, the table's actions would be imported as plain values that it returns.
    """
    if origin := mark and source.origin_of(mark):
        return extension_of(origin)
    if source.base and "action" in table.outputs:
        raise InvalidValue(
            "another tool has removed its Interlock extension element, which held its fields and actions; "
            "upload it to the agent that it was downloaded from, or copy the element back from the export. "
            "To import a table that only returns values, give its decision another id"
        )
    return None


class _Importer:
    """Builds the document for one table.

    `added` holds the ids of generated rules, which have no row. Those that no input can reach are dropped.
    """

    def __init__(self, table: Table, extension: Extension | None) -> None:
        self.table = table
        about = {"name": table.name, "description": table.description}
        self.extension = extension or Extension(rulebook=about)
        self.notes = {notes.element: notes for notes in self.extension.rules if notes.element}
        self.ids = {str(notes.rule.get("id")) for notes in self.extension.rules}
        self.added: set[str] = set()
        # A column that was deleted leaves its input behind, which says less than the field in the extension.
        columns = [column for column in table.inputs.values() if column.is_read or not extension]
        self.fields = {column.name: self.field(column) for column in columns}

    def document(self) -> Data:
        rules = list(self.guards())
        for row in in_order(self.table):
            rules += self.rules_for(row)
            if len(rules) > 2 * MAX_RULES:
                raise InvalidValue(f"it would take more than {2 * MAX_RULES:,} rules")
        if defaults := self.table.defaults:
            outputs = {name: defaults.get(name) for name in self.table.outputs}
            rules.append(
                {"id": self.add_id("default"), "name": "Default outputs", **self.action_of(outputs, None)}
            )
        document = self.extension.rulebook | self.catalog() | {"rules": self.with_disabled(rules)}
        dead = self.added and self.added.intersection(engine.dead_rule_ids(engine.build(document)) or ())
        return document | {"rules": [rule for rule in document["rules"] if str(rule.get("id")) not in dead]}

    def name_of(self, column: str) -> str:
        return self.extension.inputs.get(column, column)

    def field(self, column: Column) -> Data:
        """Returns the field for an input column.

        A DMN input may always be null. An exported field becomes optional only if a cell tests it for null.
        """
        name, allowed = self.name_of(column.name), column.allowed
        conditions = [row.conditions[column.name] for row in self.table.rows if column.name in row.conditions]
        names_null = any(condition.null and not condition.negated for condition in conditions)
        if name == "intent" and (names_null or column.kind not in ("", "string")):
            raise InvalidValue("the input `intent` is built in here, as text that is never null; rename it")
        label = {"description": column.label} if column.label not in ("", name) else {}
        default = {"from": "context", "optional": name != "intent", **label}
        field = dict(self.extension.fields.get(name) or default)
        is_integer = column.kind == "number" and field.get("type") == "integer"
        field["type"] = "integer" if is_integer else column.kind or "string"
        field.pop("values", None)
        named = {value for condition in conditions for value in condition.literals}
        is_listed = named <= set(allowed.terms) or name in self.extension.fields or name == "intent"
        if field["type"] == "string" and allowed.terms and not allowed.negated and is_listed:
            field |= {"type": "enum", "values": list(dict.fromkeys(allowed.terms))}
        if field["type"] != "string":
            field.pop("pattern", None)
        return field | ({"optional": True} if names_null else {})

    def catalog(self) -> Data:
        fields = self.extension.fields | {self.name_of(name): field for name, field in self.fields.items()}
        intent, intents = fields.pop("intent", None), self.extension.intents
        if intent and "values" in intent:
            intents = {name: intents.get(name, {}) for name in intent["values"]}
        return {"intents": intents, "fields": fields}

    def guards(self) -> Iterator[Data]:
        """Yields rules that refuse an input's disallowed values, as DMN does. An enum does so itself."""
        for name, field in self.fields.items():
            allowed = self.table.inputs[name].allowed
            outside = Condition(allowed.terms, not allowed.negated)
            for cell in cells_for(outside, field) if field["type"] != "enum" else ():
                words = f"{name} is outside its allowed values.".replace("{", "{{").replace("}", "}}")
                yield {
                    "id": self.add_id("allowed"),
                    "name": f"Allowed values of {name}",
                    "when": {self.name_of(name): cell.to_data()} if cell else {},
                    "action": "ACT_REFUSE",
                    "params": {"content": words},
                }

    def rules_for(self, row: Row) -> list[Data]:
        notes = self.notes.pop(row.id, None)
        rule = dict(notes.rule) if notes else {"id": self.new_id(f"R{row.number}")}
        if row.description != as_xml_text(str(rule.get("name", ""))):
            rule["name"] = row.description
        if row.annotations:
            rule["description"] = row.annotations
        rule |= self.action_of(row.outputs, notes)
        choices = {
            name: cells_for(condition, self.fields[name]) for name, condition in row.conditions.items()
        }
        if not (copies := prod(map(len, choices.values()))):
            return [rule | {"disabled": True, "description": "Its input entries contradict each other."}]
        if copies > MAX_COPIES:
            raise InvalidValue(
                f"rule {row.number} has `not(...)` on too many text inputs; list their values, "
                "or add null to what they exclude"
            )
        rules = []
        for cells in product(*choices.values()):
            when = {
                self.name_of(name): cell.to_data() for name, cell in zip(choices, cells, strict=True) if cell
            }
            rules.append(rule | {"when": when})
        return [rules[0], *(copy | {"id": self.add_id(f"{rule.get('id')}-null")} for copy in rules[1:])]

    def action_of(self, outputs: Data, notes: RuleNotes | None) -> Data:
        """Returns a rule's action and parameters. In an export, null is an absent parameter."""
        action_of: Data = {"action": "ACT_RETURN"}
        values = {name: plain(value) for name, value in outputs.items()}
        if self.extension.has_actions:
            if "action" not in values:
                raise InvalidValue(f"the output `action` is gone from {quote(self.table.name)}; put it back")
            action_of = {key: value for key in ACTION_KEYS if (value := values.pop(key, None)) is not None}
        params = {self.extension.outputs.get(name, name): value for name, value in values.items()}
        listed = notes.params if notes else [] if self.extension.has_actions else list(params)
        given = {key: value for key, value in params.items() if value is not None}
        return action_of | {"params": {key: params[key] for key in listed if key in params} | given}

    def with_disabled(self, rules: list[Data]) -> list[Data]:
        """Puts each disabled rule back after the nearest rule that came before it."""
        following: dict[object, list[Data]] = {None: [], **{str(rule.get("id")): [] for rule in rules}}
        waiting = following[None]
        for notes in self.extension.rules:
            if notes.element:
                waiting = following.get(str(notes.rule.get("id")), waiting)
            else:
                waiting.append(notes.rule)
        return following[None] + [
            placed for rule in rules for placed in (rule, *following[str(rule.get("id"))])
        ]

    def new_id(self, wanted: str) -> str:
        spellings = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
        self.ids.add(found := next(spelling for spelling in spellings if spelling not in self.ids))
        return found

    def add_id(self, wanted: str) -> str:
        self.added.add(found := self.new_id(wanted))
        return found
