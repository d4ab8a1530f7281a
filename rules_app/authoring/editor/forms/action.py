"""The form for an action of the catalog."""

from django import forms

from rules_app import engine
from rules_app.store.versions import Data

from .base import CODE, EntryForm, Expression, Flag, Text, Ticks, choices, name_field

_FIELD_LISTS = ("params", "shows", "needs", "exclusive")
_SAY = ("confirm", "done", "failed")
_OVER_HTTP = "method=" + ",".join(engine.HTTP_METHODS)


class PrecheckForm(forms.Form):
    expr = Expression("Must be true")
    message = Text("Otherwise, tell the customer", rows=2)


class ActionForm(EntryForm):
    row_form = PrecheckForm
    rows_title = "Prechecks"
    rows_about = "Checked at the decision, and again just before the action is granted."
    rows_key = "prechecks"
    has_expressions = True

    key = name_field("What rules call it, such as ACT_REFUND.", "Id")
    name = Text("Label", "What people see, such as “Refund an order”.")
    description = Text()
    level = forms.ChoiceField(label="Side-effect level")
    steps = Text(
        "Steps",
        "To make it a sequence, list other actions in order, such as ACT_STOP, ACT_REFUND. It then carries "
        "all their requirements, and has no tool or parameters of its own.",
        attrs=CODE,
    )
    tool = Text(about="The name of the caller's function that does it.")
    params = Ticks("Sends")
    shows = Ticks("Also shows in its confirmation", "If one changes before the action runs, it does not run.")
    needs = Ticks("Also needs a value for")
    exclusive = Ticks(
        "One at a time for each", "No other action on the same value runs until this one has ended."
    )
    confirm = Text(
        "Confirmation", "Such as “Shall I refund {total}?” Left empty, it lists every value.", rows=2
    )
    done = Text("When it is done", "May use {field} and {result.key}.", rows=2)
    failed = Text("When it has failed", rows=2)
    reword = Flag(
        "A model may word its result",
        "Otherwise a model words only the result of an effect that succeeded.",
    )
    method = forms.ChoiceField(
        label="How Interlock runs it",
        required=False,
        choices=[
            ("", "Only the caller runs it"),
            *((method, f"HTTP {method.upper()}") for method in engine.HTTP_METHODS),
            ("python", "A registered Python handler"),
        ],
    )
    connection = forms.ChoiceField(required=False)
    run = Text("Path", "Such as /refunds or /orders/{order_id}.", attrs=CODE)
    python = Text("Handler")
    success = Text(
        "It has succeeded when",
        'An expression over its result, such as result.state == "refunded". May be left empty.',
        attrs=CODE,
    )
    idempotent = Flag("Safe to repeat", "Sending it twice does no more than sending it once.")

    suggestible = forms.TypedChoiceField(
        label="A model may suggest it",
        required=False,
        choices=[("", "Only if it has no effect"), ("True", "Yes"), ("False", "No")],
        coerce=lambda text: text == "True",
        empty_value=None,
        help_text="A suggestion is never run. One that the model may not make is flagged in the trail.",
    )

    shown_when = {"connection": _OVER_HTTP, "run": _OVER_HTTP, "python": "method=python"}

    def set_up(self) -> None:
        self.set_choices("level", [("", ""), *choices(self.catalog.levels)])
        self.offer_connections(self.stored.get("run", {}).get("connection", ""))
        for key in _FIELD_LISTS:
            self.set_choices(key, choices(self.catalog.fields))

    def read(self, stored: Data) -> Data:
        run = stored.get("run", {})
        method = next((key for key in (*engine.HTTP_METHODS, "python") if key in run), "")
        path = run[method] if method in engine.HTTP_METHODS else ""
        return {
            **stored,
            **stored.get("say", {}),
            **run,
            "method": method,
            "run": path,
            "steps": engine.format_list(stored.get("steps", [])),
        }

    def read_rows(self, stored: Data) -> list[Data]:
        return list(stored.get("prechecks", []))

    def write(self, values: Data, rows: list[Data]) -> Data:
        for key in _FIELD_LISTS:
            values[key] = [
                n for n in dict.fromkeys([*self.stored.get(key, []), *values[key]]) if n in values[key]
            ]
        if (method := values.pop("method")) == "python":
            values["run"] = {"python": values.pop("python")}
        elif method:
            values["run"] = {"connection": values.pop("connection"), method: values["run"]}
        values["steps"] = engine.parse_list(values["steps"]) if values["steps"] else []
        say = {key: values.pop(key) for key in _SAY}
        return values | {"say": say, "prechecks": rows, "imported": self.stored.get("imported", [])}
