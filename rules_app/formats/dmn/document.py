"""Writes an imported model as a rulebook's document: its fields, its value tables and its rules."""

from collections.abc import Iterator
from itertools import count, product
from math import prod
from typing import Any

from rules_app import engine
from rules_app.engine import InvalidValue, quote

from .conditions import ANYTHING, Condition, cells_for, plain
from .extension import ACTION_KEYS, ZERO_ROW, Extension, RuleNotes, as_xml_text
from .model import Model, wholes
from .tables import CELL_KINDS, MAX_RULES, Column, Row, Table

MAX_COPIES = 64
# `ACT_RETURN` returns only constants, so this action returns the fields that a model computes.
RESULT = "ACT_RESULT"

Data = dict[str, Any]


def document_of(model: Model, table: Table, extension: Extension | None = None) -> Data:
    return _Importer(model, table, extension).document()


class _Rows:
    """Turns the rows of one table into rules, or into a value table's rows.

    `kept` is what an export's extension holds of them. `added` has the ids of those that have no row.
    """

    def __init__(self, fields: dict[str, Data], kept: list[RuleNotes], prefix: str) -> None:
        self.fields, self.kept, self.prefix = fields, kept, prefix
        self.notes = {notes.element: notes for notes in kept if notes.element}
        self.ids = {str(notes.rule.get("id")) for notes in kept}
        self.added: set[str] = set()

    def of(self, row: Row, result: Data) -> list[Data]:
        notes = self.notes.pop(row.id, None)
        rule = dict(notes.rule) if notes else {}
        if not notes:
            rule["id"] = self.new_id(f"{self.prefix}{row.number}") if row.number else self.add_id(row.id)
        if row.description != as_xml_text(str(rule.get("name", ""))):
            rule["name"] = row.description
        if row.annotations:
            rule["description"] = row.annotations
        rule |= result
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
        rules = [
            rule | {"when": {name: cell.to_data() for name, cell in zip(choices, cells, strict=True) if cell}}
            for cells in product(*choices.values())
        ]
        rules[1:] = [copy | {"id": self.add_id(f"{rule.get('id')}-null")} for copy in rules[1:]]
        if len(self.ids) > 2 * MAX_RULES:
            raise InvalidValue(f"it would take more than {2 * MAX_RULES:,} rules")
        return rules

    def with_disabled(self, rules: list[Data]) -> list[Data]:
        """Puts each disabled rule back after the nearest rule that came before it."""
        following: dict[object, list[Data]] = {None: [], **{str(rule.get("id")): [] for rule in rules}}
        waiting = following[None]
        for notes in self.kept:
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


class _Importer:
    def __init__(self, model: Model, table: Table, extension: Extension | None) -> None:
        self.model, self.table, self.rows = model, table, model.rows(table)
        model.kinds.settle()
        about = {"name": table.name, "description": table.description}
        self.extension = extension or Extension(rulebook=about)
        # A column that was deleted leaves its input behind, which says less than the field in the extension.
        inputs = {name: column for name, column in model.inputs.items() if column.is_read or not extension}
        self.columns = inputs | model.derived
        self.fields = {name: self.input(column) for name, column in inputs.items()}
        self.fields |= {name: self.derived(column) for name, column in model.derived.items()}
        self.rules = _Rows(self.fields, self.extension.rules, "R")

    def document(self) -> Data:
        rules = list(self.guards())
        for row in self.rows:
            rules += self.rules.of(row, self.action_of(row))
        document = self.extension.rulebook | self.catalog() | {"rules": self.rules.with_disabled(rules)}
        added = self.rules.added
        dead = added and added.intersection(engine.dead_rule_ids(engine.build(document)) or ())
        return document | {"rules": [rule for rule in document["rules"] if str(rule.get("id")) not in dead]}

    def input(self, column: Column) -> Data:
        """Returns the field for an input.

        A DMN input may always be null. An exported field becomes optional only if a cell tests it for null.
        """
        name, allowed, kept = column.name, column.allowed, self.extension.fields.get(column.name)
        names_null = any(condition.null and not condition.negated for condition in column.tested)
        if name == "intent" and (names_null or column.kind not in ("", "string")):
            raise InvalidValue("the input `intent` is built in here, as text that is never null; rename it")
        label = {"description": column.label} if column.label not in ("", name) else {}
        default = {"from": "context", "optional": column.optional and name != "intent", **label}
        field = dict(kept or default | self.part_of_whole(name))
        is_integer = column.kind == "number" and field.get("type") == "integer"
        field["type"] = "integer" if is_integer else _type_of(column) if name != "intent" else "string"
        field.pop("values", None)
        named = {value for condition in column.tested for value in condition.literals}
        is_listed = named <= set(allowed.terms) or kept or name == "intent"
        if field["type"] == "string" and allowed.terms and not allowed.negated and is_listed:
            field |= {"type": "enum", "values": list(dict.fromkeys(allowed.terms))}
        if field["type"] != "string":
            field.pop("pattern", None)
        return field | ({"optional": True} if names_null and column.optional else {})

    def part_of_whole(self, name: str) -> Data:
        """A structure that is an input itself is given whole, so its parts are taken from it."""
        whole = next((self.columns[one] for one in wholes(name)[:-1] if one in self.model.inputs), None)
        if whole is None:
            return {}
        keys = name.removeprefix(f"{whole.name}.").split(".")
        return {"from": "state", "expr": whole.code + "".join(f"[{engine.dump_json(key)}]" for key in keys)}

    def derived(self, column: Column) -> Data:
        """Returns the field that an expression or a value table gives."""
        field = {"type": _type_of(column), "optional": column.optional, "label": column.label}
        if kept := self.extension.tables.get(column.name):
            field |= {"optional": False} | {
                key: kept.table[key] for key in ("optional",) if key in kept.table
            }
            if kept.table.get("values") and column.combine == "first":
                field |= {"type": "enum", "values": kept.table["values"]}
        return field | ({"from": "state", "expr": column.expr} if column.expr else {})

    def value_table(self, column: Column) -> Data:
        kept = self.extension.tables.get(column.name)
        table = {"type": column.row_kind, "optional": column.optional, "label": column.label}
        rows, made = _Rows(self.fields, kept.rows if kept else [], "V"), list[Data]()
        for row, value in column.rows or ():
            is_zero = row.id.endswith(ZERO_ROW) and value == 0 and column.combine == "sum"
            if not (kept and is_zero):
                made += rows.of(row, {"value": plain(value)})
        return (kept.table if kept else table) | {"combine": column.combine, "rows": rows.with_disabled(made)}

    def catalog(self) -> Data:
        columns = self.model.derived
        order = dict.fromkeys([*self.extension.tables, *columns])
        names = [name for name in order if name in columns and columns[name].rows is not None]
        fields = self.extension.fields | {name: one for name, one in self.fields.items() if name not in names}
        intent, intents = fields.pop("intent", None), self.extension.intents
        if intent and "values" in intent:
            intents = {name: intents.get(name, {}) for name in intent["values"]}
        catalog = {
            "intents": intents,
            "fields": fields,
            "tables": {n: self.value_table(columns[n]) for n in names},
        }
        if results := [column.name for column in self.model.results]:
            if self.extension.has_actions:
                raise InvalidValue(
                    "an exported table must have one matching row decide, and constant outputs"
                )
            catalog["levels"] = engine.DEFAULT_LEVELS
            catalog["actions"] = {RESULT: {"name": "Return the result", "level": "none", "params": results}}
        return catalog

    def guards(self) -> Iterator[Data]:
        """Yields rules that refuse an input's disallowed values, as DMN does. An enum does so itself."""
        for name, field in self.fields.items():
            allowed = self.columns[name].allowed
            if field["type"] != "enum" and (allowed.terms or not allowed.negated):
                outside = {name: Condition(allowed.terms, not allowed.negated)}
                row = Row(0, "allowed", outside, {}, f"Allowed values of {name}")
                row.refusal = f"{name} is outside its allowed values."
                yield from self.rules.of(row, self.action_of(row))

    def action_of(self, row: Row) -> Data:
        """Returns a rule's action and parameters. In an export, null is an absent parameter."""
        if row.refusal:
            words = row.refusal.replace("{", "{{").replace("}", "}}")
            return {"action": "ACT_REFUSE", "params": {"content": words}}
        action_of: Data = {"action": RESULT if self.model.results else "ACT_RETURN"}
        values, notes = (
            {name: plain(value) for name, value in row.outputs.items()},
            self.rules.notes.get(row.id),
        )
        if self.extension.has_actions and not self.model.results:
            if "action" not in values:
                raise InvalidValue(f"the output `action` is gone from {quote(self.table.name)}; put it back")
            action_of = {key: value for key in ACTION_KEYS if (value := values.pop(key, None)) is not None}
        params = {self.extension.outputs.get(name, name): value for name, value in values.items()}
        listed = notes.params if notes else [] if self.extension.has_actions else list(params)
        given = {key: value for key, value in params.items() if value is not None}
        return action_of | {"params": {key: params[key] for key in listed if key in params} | given}


def _type_of(column: Column) -> str:
    """An untyped field takes any value, unless a cell tests it for null: no cell can test `any`."""
    if column.kind not in ("", *CELL_KINDS, "list", "object", "any"):
        raise InvalidValue(f"{quote(column.name)} is of type {quote(column.kind)}, which a field cannot hold")
    return column.kind or ("string" if any(condition != ANYTHING for condition in column.tested) else "any")
