"""Forms for invariants and scenarios, the checks that a version must pass to be published."""

from typing import Any, get_args

from django import forms

from audit_app.display.filters import outcome_words, reason_words
from rules_app import engine
from rules_app.authoring.editor.typed_cells import renamed_columns
from rules_app.authoring.grid.columns import WHEN, field_column, testable_fields
from rules_app.store.versions import Data

from .base import REQUIREMENTS, Checkboxes, EntryForm, Text


class CellField(Text):
    def __init__(self, name: str, spec: engine.FieldSpec) -> None:
        column = field_column(name, spec, ())
        offered = {"autocomplete": "off", "data-suggestions": column.suggestions_json}
        super().__init__(column.title, attrs={"placeholder": "anything", **offered})
        self.spec = spec

    def clean(self, value: Any) -> engine.Cell | None:
        try:
            return engine.parse_cell(self.spec, super().clean(value))
        except engine.InvalidValue as error:
            raise forms.ValidationError(str(error)) from None


class InvariantForm(EntryForm):
    name = forms.CharField(max_length=200, help_text="What must always be true, in your own words.")
    kind = forms.ChoiceField(
        label="What must hold",
        choices=[("never", "Some actions never happen"), ("requires", "An action always needs something")],
    )
    never = Checkboxes("Never")
    action = forms.ChoiceField(required=False)
    requires = Checkboxes("Always needs", choices=REQUIREMENTS)

    shown_when = {"never": "kind=never", "action": "kind=requires", "requires": "kind=requires"}

    def set_up(self) -> None:
        actions = [(name, action.label) for name, action in self.catalog.actions.items()]
        self.set_choices("never", actions)
        self.set_choices("action", [("", ""), *actions])
        for name, spec in testable_fields(self.catalog).items():
            self.fields[WHEN + name] = CellField(name, spec)

    def read(self, stored: Data) -> Data:
        cells = {
            WHEN + name: engine.format_cell(engine.cell_from_data(self.catalog.fields[name], cell))
            for name, cell in stored.get("when", {}).items()
            if name in self.catalog.fields  # A deleted invariant may name a field deleted since.
        }
        return stored | cells | {"kind": "requires" if "action" in stored else "never"}

    def write(self, values: Data, rows: list[Data]) -> Data:
        del values["kind"]
        cells = {name: values.pop(WHEN + name) for name in testable_fields(self.catalog)}
        return values | {"when": {name: cell.to_data() for name, cell in cells.items() if cell}}

    @property
    def renamed(self) -> dict[str, str]:
        return renamed_columns(self.catalog)

    @property
    def cell_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.startswith(WHEN)]

    @property
    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if not field.name.startswith(WHEN)]


class ScenarioForm(EntryForm):
    """A scenario's name and expectations. Its inputs are edited in the simulator."""

    name = forms.CharField(max_length=200)
    description = Text(rows=2)
    outcome = forms.ChoiceField(label="Expected outcome", required=False)
    reason = forms.ChoiceField(label="Expected reason", required=False)
    action = forms.ChoiceField(label="Expected action", required=False)
    rule = Text("Expected rule", "Optional. The rule's id, such as R1.")
    needs = forms.ChoiceField(
        label="Expected requirements",
        required=False,
        choices=[
            ("", "Any"),
            ("none", "None"),
            *REQUIREMENTS,
            ("confirmation approval", "Confirmation, then approval"),
        ],
    )
    also = Checkboxes("Also keep expecting")

    def set_up(self) -> None:
        if "turns" in self.stored:
            self.fields = {name: self.fields[name] for name in ("name", "description")}
            return
        expect = self.stored.get("expect", {})
        self.set_choices(
            "outcome", [("", "Any"), *((one, outcome_words(one)) for one in get_args(engine.Outcome))]
        )
        self.set_choices(
            "reason", [("", "Any"), *((one, reason_words(one)) for one in get_args(engine.Reason))]
        )
        actions = {name: action.label for name, action in self.catalog.actions.items()}
        own = {expect["action"]: engine.readable(expect["action"])} if expect.get("action") else {}
        self.set_choices("action", [("", "Any"), *(own | actions).items()])
        if self._other_expectations():
            self.set_choices(
                "also", [(k, f"{k}: {engine.show_value(expect[k])}") for k in self._other_expectations()]
            )
        else:
            del self.fields["also"]

    def read(self, stored: Data) -> Data:
        expect = stored.get("expect", {})
        needs = " ".join(sorted(expect["requires"] or ["none"], reverse=True)) if "requires" in expect else ""
        return {**stored, **expect, "needs": needs, "also": self._other_expectations()}

    def write(self, values: Data, rows: list[Data]) -> Data:
        if "turns" in self.stored:
            return self.stored | values
        expect = {key: self.stored["expect"][key] for key in values.get("also", ())}
        expect |= {key: values[key] for key in ("rule", "outcome", "action", "reason") if values[key]}
        if values["needs"]:
            expect["requires"] = [name for name in values["needs"].split() if name != "none"]
        return self.stored | {"name": values["name"], "description": values["description"], "expect": expect}

    def _other_expectations(self) -> list[str]:
        expect = self.stored.get("expect", {})
        return [
            key
            for key in expect
            if key in ("params", "missing") or (expect[key] is None and key != "requires")
        ]
