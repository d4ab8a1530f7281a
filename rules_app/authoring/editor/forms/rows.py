"""Forms for the parts of a rule or a scoring row that have no cell in the grid."""

from typing import Any

from django import forms

from rules_app import engine
from rules_app.store.versions import Data

from .base import EntryForm, Flag, Text


class ConstantForm(forms.Form):
    name = forms.CharField(max_length=100)
    kind = forms.ChoiceField(
        label="Type", required=False, choices=[("", "Text"), ("value", "Number, true or false, or a list")]
    )
    value = Text()


def rows_of(values: Data) -> list[Data]:
    """Named values as the rows of a `ConstantForm`."""
    return [
        {"name": name, "kind": "", "value": value}
        if isinstance(value, str)
        else {"name": name, "kind": "value", "value": engine.dump_json(value)}
        for name, value in values.items()
    ]


def values_of(rows: list[Data], noun: str) -> Data:
    values: dict[str, Any] = {}
    for row in rows:
        if row["name"] in values:
            raise engine.InvalidValue(f"the {noun} {engine.quote(row['name'])} is there twice; keep one")
        values[row["name"]] = (
            engine.check_plain(engine.parse_yaml(row["value"])) if row["kind"] else row["value"]
        )
    return values


class RuleForm(EntryForm):
    row_form = ConstantForm
    rows_title = "Constants"
    rows_about = "Fixed parameters that this rule adds to its action."
    rows_key = "params"

    description = Text(about="Why the rule exists.", rows=3)
    fallback = forms.ChoiceField(label="If it lacks a value", required=False)
    stage = Text("Sets the conversation's stage to", "Optional. Expressions read it as conversation.stage.")
    two_approvers = Flag(
        "Two different people must approve it", "The action's level may already require this."
    )

    def set_up(self) -> None:
        fields, actions = self.catalog.fields.items(), self.catalog.actions.items()
        asks = [(f"ASK_{name.upper()}", f"Ask for {name}") for name, spec in fields if spec.source == "user"]
        harmless = [(name, action.label) for name, action in actions if not action.effect]
        self.set_choices("fallback", [("", "Ask for whatever is missing"), *asks, *harmless])

    def read(self, stored: Data) -> Data:
        return stored | {"two_approvers": stored.get("approvers") == 2}

    def read_rows(self, stored: Data) -> list[Data]:
        return [row for row in rows_of(stored.get("params", {})) if row["name"] != "content"]

    def result(self) -> tuple[str, Data]:
        return self.entry.name, super().result()[1]

    def write(self, values: Data, rows: list[Data]) -> Data:
        content = {k: v for k, v in self.stored.get("params", {}).items() if k == "content"}
        params = values_of([*rows_of(content), *rows], "constant")
        stored = {key: value for key, value in self.stored.items() if key != "approvers"}
        if values.pop("two_approvers"):
            stored |= {"approval": True, "approvers": 2}
        return stored | values | {"params": params}


class ScoreRowForm(EntryForm):
    description = Text(about="Why the row exists.", rows=3)

    def result(self) -> tuple[str, Data]:
        return self.entry.name, self.stored | super().result()[1]
