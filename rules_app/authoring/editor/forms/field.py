"""The form for a field. The contents of a list or an object are edited as rows with dotted paths."""

from collections.abc import Iterator

from django import forms

from rules_app import engine
from rules_app.store.versions import Data

from .base import CODE, EntryForm, Expression, Flag, Lines, Message, Section, Text, derived_name_field

TYPES = [
    ("string", "Text"),
    ("enum", "One of a list of values"),
    ("boolean", "True or false"),
    ("integer", "Whole number"),
    ("number", "Number"),
    ("date", "Date"),
    ("list", "List"),
    ("object", "Object"),
    ("any", "One of several types"),
]
SOURCES = [
    ("user", "The customer, through the model (not trusted)"),
    ("context", "The calling program (trusted)"),
    ("state", "Worked out from lookups and other fields"),
]
EVIDENCE = [
    ("user", "In the customer's own words"),
    ("shown", "In their words, or in a result shown to them"),
    ("derived", "In their words or a result, or worked out"),
    ("none", "Nowhere"),
]
UNITS = [
    ("plain", "As written: $12.50 is 12.5"),
    ("cents", "Cents: $12.50 is 1250"),
    ("count", "A count of things"),
]
ITEM = "item"
_PARTS_KEYS = {"list": "items", "object": "properties", "any": "alternatives"}


class PartForm(forms.Form):
    path = forms.CharField(label="Part", max_length=500)
    type = forms.ChoiceField(choices=[("", ""), *TYPES])
    values = Text("Values, with commas")
    pattern = Text()
    description = Text()
    evidence = forms.ChoiceField(
        label="Must have appeared", required=False, choices=[("", "As for what holds it"), *EVIDENCE]
    )
    unit = forms.ChoiceField(
        label="Unit of a number", required=False, choices=[("", "As written"), *UNITS[1:]]
    )
    optional = Flag("Optional")
    open = Flag("Takes other properties")


class FieldForm(EntryForm):
    row_form = PartForm
    rows_title = "What it holds"
    rows_about = (
        f"A list has one part, called {ITEM}. An object has a part for each property. Go deeper with dots: "
        f"{ITEM}.price. One of several types has a part for each type, under any name. "
        "With no parts, the field may hold anything."
    )
    has_expressions = True

    label = Text(about="What people see, such as “Order number”.")
    key = derived_name_field("Such as order_id. Messages and tool calls use it.")
    argument = Text(
        "Name in tool calls",
        "Optional. The argument's name in the tool, if it differs from the field's name.",
    )
    description = Text()
    type = forms.ChoiceField(choices=TYPES)
    values = Lines("Values", "One per line.")
    pattern = Text(about="Optional. A regular expression that the whole value must match.", attrs=CODE)
    source = forms.ChoiceField(label="Comes from", choices=SOURCES)
    expr = Expression(
        "Expression",
        "A formula in CEL that can use fields and lookups, such as order.total or order != null.",
        menus="field",
    )
    ask = Message("Question", "What to ask the customer when it is missing.")
    evidence = forms.ChoiceField(label="The value must have appeared", choices=EVIDENCE)
    unit = forms.ChoiceField(
        required=False, choices=UNITS, help_text="How the number is compared with what was said and shown."
    )
    open = Flag("Takes other properties", "It may also have properties that are not listed below.")
    labels = Expression(
        "How a question may name it",
        "Optional. A list of the values that it could have, each with the words that people use for it, such "
        "as user.cards.map(card, {'value': card.id, 'labels': [card.brand, card.last_four]}).",
    )
    implied = Expression(
        "A question may leave it out when",
        "Optional. A condition, such as country == user.country. Write true if it never needs to be named.",
    )
    optional = Flag(
        "Optional", "The field may have no value. If this is off, a rule that needs the value waits for it."
    )
    sends_null = Flag("Sent even when null", "For a tool that requires the argument but takes null.")
    nullable = Flag(
        "A null clears the value", "A null in a tool call is sent on as null. Otherwise it is left out."
    )
    sensitive = Flag("Sensitive", "The audit trail masks it.")
    subject = Flag("Identifies the customer", "A customer's earlier actions are found by this value.")

    shown_when = {
        "values": "type=enum",
        "pattern": "type=string",
        "expr": "source=state",
        "ask": "source=user",
        "evidence": "source=user",
        "unit": "type=integer,number",
        "open": "type=object",
        "rows": "type=list,object,any",
    }

    sections = (
        Section("", "label|key source expr type values rows open ask description optional sensitive subject"),
        Section("Checks on the value", "pattern evidence unit", folded=True),
        Section("In a question that asks for confirmation", "labels implied", folded=True),
        Section("In tool calls", "argument sends_null nullable", folded=True),
    )

    @property
    def enum_values(self) -> list[str]:
        return list(self.stored.get("values", []))

    def prefill(self, query: Data) -> None:
        if "expr" in query:
            self["source"].initial = "state"
            for key in ("label", "type", "expr"):
                self[key].initial = engine.scrub(query.get(key, ""))

    def read(self, stored: Data) -> Data:
        return stored | {"source": stored.get("from")}

    def read_rows(self, stored: Data) -> list[Data]:
        return list(_parts(stored, ()))

    def write(self, values: Data, rows: list[Data]) -> Data:
        values["from"] = values.pop("source")
        if "values" in values:
            values["values"] = engine.parse_lines(values["values"], self.enum_values)
        values["unit"] = values.get("unit") or "plain"
        if values["type"] not in _PARTS_KEYS:
            return values
        # A property may have a dot in its name, which only the stored form can tell from nesting.
        if values["type"] == self.stored.get("type") and rows == self.read_rows(self.stored):
            return values | {key: self.stored[key] for key in _PARTS_KEYS.values() if key in self.stored}
        for row in sorted(rows, key=lambda row: row["path"].count(".")):
            _attach(values, row)
        return values


def _parts(spec: Data, path: tuple[str, ...]) -> Iterator[Data]:
    inside = (
        {ITEM: spec["items"]}
        if spec.get("items")
        else spec.get(_PARTS_KEYS.get(spec.get("type", ""), "")) or {}
    )
    for name, part in inside.items():
        yield {
            "path": ".".join((*path, name)),
            "type": part["type"],
            "values": engine.format_list(part.get("values", [])),
            "pattern": part.get("pattern", ""),
            "description": part.get("description", ""),
            "evidence": part.get("evidence", ""),
            "unit": part.get("unit", ""),
            "optional": part.get("optional", False),
            "open": part.get("open", False),
        }
        yield from _parts(part, (*path, name))


def _attach(spec: Data, row: Data) -> None:
    *parents, name = row["path"].split(".")
    for parent in parents:
        inner = (
            spec.get("items")
            if parent == ITEM and spec["type"] == "list"
            else spec.get(_PARTS_KEYS.get(spec["type"], ""), {}).get(parent)
        )
        if inner is None:
            raise engine.InvalidValue(
                f"the part {engine.quote(row['path'])} needs a row for {engine.quote(parent)}"
            )
        spec = inner
    part = {key: value for key, value in row.items() if key != "path" and value != ""}
    part["values"] = [str(value) for value in engine.parse_list(row["values"])]
    if spec["type"] == "list" and name == ITEM and "items" not in spec:
        spec["items"] = part
    elif spec["type"] in ("object", "any") and name not in spec.setdefault(_PARTS_KEYS[spec["type"]], {}):
        spec[_PARTS_KEYS[spec["type"]]][name] = part
    else:
        raise engine.InvalidValue(
            f"the part {engine.quote(row['path'])} has no place; a list has one part, `{ITEM}`, "
            "and an object has each property once"
        )
