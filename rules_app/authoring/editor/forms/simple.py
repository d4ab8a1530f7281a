"""Forms for intents, lookups, levels, kinds of finding, a scan's limits and the rulebook's settings."""

import re
from typing import Any
from zoneinfo import available_timezones

from django import forms

from rules_app import engine
from rules_app.store.versions import Data

from .base import (
    CODE,
    REQUIREMENTS,
    Checkboxes,
    EntryForm,
    Expression,
    Flag,
    Lines,
    Message,
    Section,
    Text,
    choices,
    derived_name_field,
    name_field,
)
from .rows import ConstantForm, rows_of, values_of

THROUGH = {
    "connection": "A connection",
    "post": "A connection, by POST: for GraphQL and search",
    "tool": "The agent's own tool",
    "both": "Both: the connection for live calls, and the tool for transcripts",
    "both_post": "Both, with the connection by POST",
}
_EXAMPLE_BODY = 'query: "query($id: ID!) { order(id: $id) { total } }"\nvariables: {id: "{order_id}"}'
WRITERS = {"me": "Me", "others": "Someone else", "anyone": "Anyone"}


class IntentForm(EntryForm):
    sections = (Section("", "label|key description examples aliases"),)

    label = Text(about="What people see, such as “Ask for a refund”.")
    key = derived_name_field("A call to a tool of this name has this intent.")
    description = Text(about="What a customer with this intent wants.", rows=2)
    aliases = Lines("Other names", "One per line. A tool with one of these names has this intent too.")
    examples = Lines("Examples", "Things that customers say, one per line.")

    def write(self, values: Data, rows: list[Data]) -> Data:
        return values | {"aliases": engine.parse_lines(values["aliases"], self.stored.get("aliases", ()))}


class LookupForm(EntryForm):
    has_expressions = True
    row_form = ConstantForm
    rows_title = "The tool's arguments"
    rows_about = (
        "Put a field in braces to send its value, such as {order_id}. For a tool that was imported, leave "
        "these empty and they are filled in."
    )
    rows_key = "arguments"
    shown_when = {
        "connection": "through=connection,post,both,both_post",
        "get": "through=connection,both",
        **dict.fromkeys(("post", "body"), "through=post,both_post"),
        **dict.fromkeys(("tool", "rows"), "through=tool,both,both_post"),
        "not_found": "through=post,tool,both,both_post",
    }

    sections = (
        Section("", "key through connection get post body tool rows not_found description"),
        Section("Once for each entry of a list", "each", folded=True),
    )

    key = name_field("What it finds, such as order.")
    description = Text()
    through = forms.ChoiceField(label="Read it through", required=False, choices=THROUGH.items())
    connection = forms.ChoiceField(required=False, help_text="A site administrator sets connections up.")
    get = Text(
        "Path",
        "Such as /orders/{order_id}. If your system answers 404 (not found), the result is null.",
        attrs=CODE,
    )
    post = Text("Path to POST to", "Such as /graphql. The connection must let lookups POST.", attrs=CODE)
    body = Text(
        "Body",
        'JSON or YAML. To send a value, give its name in braces and quotes: "{order_id}". For GraphQL, give '
        "the query, and put the values under variables.",
        rows=8,
        attrs=CODE | {"placeholder": _EXAMPLE_BODY},
    )
    tool = Text("Tool", "The name of a tool that only reads. The model does not see this call.", attrs=CODE)
    not_found = Text(
        "Its error for “not found”",
        "Optional, such as Order not found. An error with these words gives null. Others stop the action.",
    )
    each = Expression(
        "For each of",
        "Optional. A list. The lookup runs once per element, with {each} in its path, body or arguments.",
    )

    def set_up(self) -> None:
        self.offer_connections(self.stored.get("connection", ""))
        if self._read_tools:
            self.fields["tool"].help_text += f" This version has {', '.join([*self._read_tools][:12])}."

    @property
    def _read_tools(self) -> dict[str, engine.Action]:
        actions = self.catalog.declared_actions.values()
        return {action.spec.tool: action for action in actions if action.spec.tool and not action.effect}

    def read(self, stored: Data) -> Data:
        alone, both = ("post", "both_post") if stored.get("post") else ("connection", "both")
        by_tool = both if stored.get("connection") else "tool"
        body = engine.dump_yaml(stored["body"], compact=False).strip() if stored.get("body") else ""
        return stored | {"through": by_tool if stored.get("tool") else alone, "body": body}

    def read_rows(self, stored: Data) -> list[Data]:
        return rows_of(stored.get("arguments", {}))

    def clean_body(self) -> Any:
        text = self.cleaned_data["body"]
        if not text or self.data.get("through") not in ("post", "both_post"):
            return {}
        try:
            return engine.parse_json(text) if re.match(r'\{\s*"', text) else engine.parse_yaml(f"{text}\n")
        except engine.InvalidValue as error:
            raise forms.ValidationError(str(error)) from None

    def clean_through(self) -> str:
        return str(self.cleaned_data["through"] or "connection")

    def write(self, values: Data, rows: list[Data]) -> Data:
        values["sample"] = self.stored.get("sample")
        if values.pop("through") in ("connection", "post"):
            return values
        if not values["tool"]:
            raise engine.InvalidValue("name the agent's tool, or read it through a connection")
        arguments, action = values_of(rows, "argument"), self._read_tools.get(values["tool"])
        if action and not arguments and values["tool"] != self.stored.get("tool"):
            fields = {name: self.catalog.fields[name] for name in action.spec.params}
            arguments = {
                one.argument or name: f"{{{name}}}" for name, one in fields.items() if not one.optional
            }
        return values | {"arguments": arguments}


class LevelForm(EntryForm):
    key = name_field("Such as irreversible.")
    description = Text()
    effect = Flag("Its actions change something", "Leave this off only for actions that merely read.")
    requires = Checkboxes("Its actions always need", "No rule can waive these.", REQUIREMENTS)
    two_approvers = Flag("Two different people must approve", "Tick approval by staff as well.")

    def read(self, stored: Data) -> Data:
        return stored | {"two_approvers": stored.get("approvers") == 2}

    def write(self, values: Data, rows: list[Data]) -> Data:
        two = values.pop("two_approvers")
        if two and "approval" not in values["requires"]:
            raise engine.InvalidValue("for two approvers, tick “Approval by staff” as well")
        return values | ({"approvers": 2} if two else {})


class SettingsForm(EntryForm):
    name = Text("Title")
    description = Text(rows=2)
    timezone = forms.ChoiceField(
        label="Time zone", help_text="Used for dates, and for times that name no time zone."
    )
    history_days = forms.IntegerField(
        label="Days of history",
        min_value=1,
        max_value=366,
        help_text="Expressions see a customer's past actions at least this far back. At the default of 31, "
        "an expression with no time limit of its own sees all past actions.",
    )
    confidence_threshold = forms.DecimalField(
        min_value=0,
        max_value=1,
        help_text="From 0 to 1. If the agent is less sure than this of what a customer means, it asks.",
    )
    own_question_counts = Flag(
        "The agent's own question counts as confirmation",
        "If your agent has already described an action and the customer has agreed, they are not asked "
        "again. Interlock checks that the question named the action and each of its values.",
    )
    yes_phrases = Lines(
        "More ways to say yes",
        "One per line. Each confirms an action, as “yes” does. The usual ones in English, Chinese, Spanish, "
        "French, German, Portuguese and Japanese are already known.",
    )
    no_phrases = Lines("More ways to say no", "One per line. An answer that has one of these never confirms.")
    content = Message("Fallback message", "What the customer is told when no rule matches.")
    clarify = Flag("The fallback message asks the customer to say more")

    def set_up(self) -> None:
        self.set_choices(
            "timezone", choices(sorted({*available_timezones(), self.catalog.settings.timezone}))
        )

    def read(self, stored: Data) -> Data:
        settings = self.catalog.settings
        return settings.model_dump() | settings.fallback.model_dump()

    def write(self, values: Data, rows: list[Data]) -> Data:
        fallback = {key: value for key in ("content", "clarify") if (value := values.pop(key))}
        return self.stored | values | {"fallback": fallback}


class FindingKindForm(EntryForm):
    key = name_field("The name that the model and labelled files use, such as promise.")
    name = Text("Label", "What people see, such as My promise.")
    instruction = Text(about="What the model is to look for, in a sentence or two.", rows=3)
    written_by = forms.ChoiceField(
        label="Its quote must be written by",
        choices=WRITERS.items(),
        help_text="Interlock checks who wrote the quote. If it was someone else, the finding is flagged.",
    )


class LimitsForm(forms.Form):
    token = forms.CharField(widget=forms.HiddenInput)
    threshold = forms.IntegerField(help_text="The lowest score at which an item is selected.")
    max_items = forms.IntegerField(
        label="Most items", help_text="Items with the highest scores are selected first."
    )
    token_budget = forms.IntegerField(
        help_text="The most text that one scan sends to the model, as an estimate in tokens."
    )
    last_messages = forms.IntegerField(
        label="Messages read", help_text="How many of each item's latest messages are read."
    )
