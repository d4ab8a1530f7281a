"""The form for a value table's settings. Its rows are edited in the grid."""

from typing import Any
from urllib.parse import urlencode

from django import forms

from rules_app import engine
from rules_app.authoring.editor.typed_cells import with_value
from rules_app.authoring.grid.values import is_constant, testable_by
from rules_app.store.versions import Data

from .base import Checkboxes, EntryForm, Flag, Lines, Text
from .citations import Picker

_MOST_IN_VIEW = 15
_TYPES = [
    ("number", "A number, such as an amount"),
    ("integer", "A whole number"),
    ("boolean", "True or false"),
    ("enum", "One of a list of values"),
    ("string", "Text"),
    ("date", "A date"),
]


class TableForm(EntryForm):
    shown_when = {"values": "type=enum"}

    label = Text("Name", "Such as “Fee for an extra bag”.")
    type = forms.ChoiceField(label="Its value is", choices=_TYPES)
    values = Lines("Possible values", "One a line.")
    value = Text("Value", "For a constant. If it depends on something, you fill in its rows next.")
    columns = Checkboxes("It depends on", "Each becomes a column. Unticking one empties its cells.")
    combine = forms.ChoiceField(
        label="If several rows match", choices=list(engine.COMBINING.items()), required=False
    )
    optional = Flag(
        "It may have no value", "Otherwise, if no row gives it one, a rule that needs it does not fire."
    )
    description = Text(rows=2)
    key = forms.CharField(
        label="Name in messages and expressions",
        help_text="Such as bag_fee. Left empty, it is made from the name.",
        max_length=100,
        required=False,
    )

    def set_up(self) -> None:
        fields = testable_by(self.entry.name, self.catalog)
        if len(fields) > _MOST_IN_VIEW:
            self.fields["columns"].widget = Picker("Choose fields")
        self.set_choices("columns", [(name, self.catalog.label_of(name)) for name in fields])
        if self.entry.pk:
            del self.fields["value"]

    @property
    def enum_values(self) -> list[str]:
        return list(self.stored.get("values", []))

    def read(self, stored: Data) -> Data:
        tested = {name for row in stored.get("rows", []) for name in row.get("when", {})}
        return (
            {"combine": "first"}
            | stored
            | {"columns": [name for name in self.catalog.fields if name in tested]}
        )

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if "value" in self.fields and not (
            values.get("value") or values.get("columns") or values.get("optional")
        ):
            self.add_error("value", "Give its value, or tick what it depends on.")
        return values

    def write(self, values: Data, rows: list[Data]) -> Data:
        columns, text = values.pop("columns"), values.pop("value", "")
        kept = {key: value for key, value in self.stored.items() if key not in self.fields}
        table: Data = kept | values | {"combine": values["combine"] or "first"}
        spec = engine.TypeSpec(type=table["type"], values=table.get("values", []), optional=table["optional"])
        rows = [
            row | {"when": {name: cell for name, cell in row.get("when", {}).items() if name in columns}}
            for row in self.stored.get("rows", [])
        ]
        if table["type"] != self.stored.get("type"):
            rows = [
                row if row["value"] is None else with_value(row, engine.show_value(row["value"]), spec)
                for row in rows
            ]
        return table | {"rows": [with_value({}, text, spec)] if text else rows}

    def landing(self, name: str) -> str:
        """The grid shows a ticked column even while no row tests it."""
        table, columns = self.catalog.tables.get(self.entry.name), self.cleaned_data["columns"]
        stays_constant = not columns and (not table or is_constant(table))
        query = [("table", name), *(("show", f"{name}\t{column}") for column in columns)]
        return "" if stays_constant else f"?{urlencode(query)}"
