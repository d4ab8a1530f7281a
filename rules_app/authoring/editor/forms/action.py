"""The form for an action of the catalog."""

from django import forms

from rules_app import engine
from rules_app.store.versions import Data

from .base import CODE, Checkboxes, EntryForm, Expression, Flag, Message, Section, Text, derived_name_field

_FIELD_LISTS = ("params", "shows", "needs", "exclusive")
_SAY = ("confirm", "done", "failed")
_OVER_HTTP = "method=" + ",".join(engine.HTTP_METHODS)


class PrecheckForm(forms.Form):
    expr = Expression("Must be true", menus="check")
    message = Message("Otherwise, tell the customer")


class ActionForm(EntryForm):
    row_form = PrecheckForm
    rows_title = "Prechecks"
    rows_about = "Conditions that are checked when a rule chooses the action, and again just before it runs."
    rows_key = "prechecks"
    has_expressions = True

    label_input = "name"
    sections = (
        Section("", "name|key level|tool confirm"),
        Section("Fields", " ".join(_FIELD_LISTS), template="authoring/editor/action_fields.html"),
        Section("", "rows"),
        Section("What the customer is told afterwards", "done failed reword", folded=True),
        Section("How it runs", "method connection run python success idempotent", folded=True),
        Section("Sequences, hand-offs and identity", "steps hands_off identifies", folded=True),
        Section("Description, models and replays", "description suggestible free_reads changes", folded=True),
    )

    name = Text("Label", "What people see, such as “Refund an order”.")
    key = derived_name_field("What files and the API call it, such as ACT_REFUND.", "Id")
    description = Text()
    level = forms.ChoiceField(label="Side-effect level")
    steps = Text(
        "Steps",
        "To make it a sequence, list other actions in order, such as ACT_STOP, ACT_REFUND. A sequence needs "
        "every confirmation and approval that its steps need, and has no tool or parameters of its own.",
        attrs=CODE,
    )
    tool = Text(about="The function that runs it in your agent's program, if any.")
    params = Checkboxes("Sends", "The action gets the value.")
    shows = Checkboxes(
        "Shows",
        "The confirmation shows it too. If it changes after the customer is asked, the action does not run.",
    )
    needs = Checkboxes("Needs", "It must have a value, though it is not sent.")
    exclusive = Checkboxes(
        "One at a time",
        "While this action runs for a value, such as an order, no other action runs for that value.",
    )
    confirm = Message(
        "Confirmation",
        "Such as “Shall I refund {total}?” If you leave it empty, the question lists every value.",
    )
    done = Message("When it is done", "What the customer is told. It can include {field} and {result.key}.")
    failed = Message("When it has failed", "What the customer is told.")
    reword = Flag(
        "A model may word its result",
        "If this is off, a model writes the reply only when the action changed something and succeeded.",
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
        'An expression over its result, such as result.state == "refunded". Optional.',
        attrs=CODE,
    )
    identifies = Text(
        "It identifies the customer as",
        "For an action that finds out who the customer is: where its result has their id, such as "
        "result.user_id. The rest of the conversation is then about that customer. Optional.",
        attrs=CODE,
    )
    changes = Text(
        "What it changes",
        "Only for replaying transcripts. A line for each lookup that it changes, such as “order: result” or "
        "“customer: unknown”. Write {} for none. Left empty, all that was read before it counts as unknown.",
        rows=2,
        attrs=CODE,
    )
    hands_off = Flag(
        "It hands the conversation to staff",
        "For a tool that transfers the customer to a person. It runs once, and then the agent stands back.",
    )
    idempotent = Flag("Safe to repeat", "Sending the same call twice has the same effect as sending it once.")

    free_reads = Flag(
        "Reads need no evidence",
        "While its level has no effect, a tool call's values need not have appeared in the conversation.",
    )

    suggestible = forms.TypedChoiceField(
        label="A model may suggest it",
        required=False,
        choices=[("", "Only if it has no effect"), ("True", "Yes"), ("False", "No")],
        coerce=lambda text: text == "True",
        empty_value=None,
        help_text="A suggestion is never run. The audit trail flags any suggestion that is not allowed.",
    )

    shown_when = {"connection": _OVER_HTTP, "run": _OVER_HTTP, "python": "method=python"}

    def set_up(self) -> None:
        self.set_choices(
            "level", [("", ""), *((name, engine.readable(name)) for name in self.catalog.levels)]
        )
        self.offer_connections(self.stored.get("run", {}).get("connection", ""))
        for key in _FIELD_LISTS:
            self.set_choices(key, [(name, self.catalog.label_of(name)) for name in self.catalog.fields])

    def name_for(self, label: str) -> str:
        return f"ACT_{super().name_for(label).upper()}"

    @property
    def uses(self) -> list[forms.BoundField]:
        return [self[key] for key in _FIELD_LISTS]

    @property
    def field_table(self) -> list[tuple[str, str, list[tuple[forms.BoundField, bool]]]]:
        """Each field with its label and its tick for each of the `uses`. Those in use come first."""
        rows = [
            (name, self.catalog.label_of(name), [(use, name in (use.value() or ())) for use in self.uses])
            for name in self.catalog.fields
        ]
        fields = self.catalog.fields
        return sorted(
            rows,
            key=lambda row: (
                not any(tick for _, tick in row[2]),
                row[0] == "intent",
                fields[row[0]].source == "state",
            ),
        )

    def read(self, stored: Data) -> Data:
        run = stored.get("run", {})
        method = next((key for key in (*engine.HTTP_METHODS, "python") if key in run), "")
        path = run[method] if method in engine.HTTP_METHODS else ""
        return {
            **stored,
            **stored.get("say", {}),
            **run,
            "method": method,
            "changes": _changes_text(stored.get("changes")),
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
        values["changes"] = engine.parse_yaml(values["changes"]) if values["changes"] else None
        say = {key: values.pop(key) for key in _SAY}
        return values | {"say": say, "prechecks": rows, "imported": self.stored.get("imported", [])}


def _changes_text(changes: Data | None) -> str:
    return "" if changes is None else engine.dump_yaml(changes, compact=False).strip()
