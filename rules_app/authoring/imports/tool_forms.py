"""The forms for submitting tool definitions, and for picking which tools to import."""

from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from rules_app import engine
from rules_app.authoring.editor.forms.field import EVIDENCE, UNITS
from rules_app.errors import Refused
from rules_app.formats import tools
from rules_app.integrations.connections.services import connections_for
from rules_app.integrations.connections.tool_results import value_of_tool
from rules_app.models import Agent, Version

from .uploads import keep_file
from .views import BaseVersion, NewAgentForm, RulebookFile

MAX_PASTED = 500_000
# Up to this many new tools start out ticked.
_FEW = 25
# Beyond this many parts of arguments, evidence is changed in the fields' forms.
_MOST_SLOTS = 1000


class DefinitionsForm(forms.Form):
    text = forms.CharField(
        label="Paste the definitions",
        required=False,
        max_length=MAX_PASTED,
        widget=forms.Textarea({"rows": 10, "class": "code", "spellcheck": "false"}),
        help_text="OpenAI or Anthropic tools, an MCP tools/list result, or an OpenAPI or Swagger document.",
    )
    definitions = RulebookFile(label="Or upload them", required=False, help_text="JSON or YAML, up to 10 MB.")

    def clean(self) -> None:
        text, file = self.cleaned_data.get("text"), self.cleaned_data.get("definitions")
        if self.errors:
            return
        if bool(text) == bool(file):
            raise forms.ValidationError(
                "Paste the definitions or upload a file, but not both."
                if text
                else "Paste the definitions, or upload a file."
            )
        self.source = (file.name, file.content) if file else ("pasted tools", str(text).encode())
        try:
            tools.read_tools(self.source[1])
        except engine.InvalidValue as error:
            self.add_error("definitions" if file else "text", f"Nothing was imported: {error}.")

    def keep(self, agent: Agent, user: Any) -> HttpResponse:
        name, content = self.source
        upload = keep_file(
            agent=agent, user=user, base=self.cleaned_data.get("base"), name=name, content=content
        )
        return redirect("pick-tools", agent.slug, upload.pk)


class AgentToolsForm(DefinitionsForm):
    base = BaseVersion(
        Version.objects.none(),
        required=False,
        empty_label="An empty rulebook",
        label="Add them to",
        help_text="The result is a new draft. Tools that were imported before are brought up to date.",
    )

    def __init__(self, agent: Agent, *arguments: Any) -> None:
        super().__init__(*arguments)
        base = self.fields["base"]
        assert isinstance(base, BaseVersion)
        base.offer(agent)


class NewAgentToolsForm(DefinitionsForm, NewAgentForm):
    file = None  # type: ignore[assignment]
    field_order = ["name", "slug", "text", "definitions"]


@dataclass(frozen=True)
class Row:
    """One tool in the list. `level` is the level of its action, if it already has one."""

    tool: tools.Tool
    level: str
    changes: list[str]
    pick: forms.BoundField | None
    choice: forms.BoundField | None


@dataclass(frozen=True)
class EvidenceRow:
    """An argument or a part of one, with the tools that take it. Only a number has a `unit`."""

    label: str
    evidence: forms.BoundField
    unit: forms.BoundField | None
    takers: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class ReadRow:
    """The offer to make a lookup of a tool. `lookup` is the one that it has already, if any."""

    row: Row
    lookup: str | None
    use: forms.BoundField
    example: forms.BoundField


class ExampleResult(forms.CharField):
    """A tool's result, read as the gate would read it."""

    def clean(self, value: Any) -> Any:
        if not (text := super().clean(value)):
            return None
        example = value_of_tool(engine.ToolCall("", "", is_text=True), text)
        is_not_json = isinstance(example, str) and (":" in example or "\n" in example)
        if example is None or is_not_json or isinstance(example, engine.Unavailable):
            raise forms.ValidationError("Paste a result that has data in it, as JSON.")
        return example


class PickForm(forms.Form):
    connection = forms.ChoiceField(
        label="Run them on the connection",
        required=False,
        help_text="Its address is used instead of the document's servers, so it must include the base path.",
    )
    own_question_counts = forms.BooleanField(
        label="Let the agent's own question count",
        required=False,
        help_text="If your agent describes a call and the customer agrees, they are not asked a second time.",
    )

    def __init__(self, agent: Agent, base: engine.Rulebook, toolset: tools.Toolset, data: Any) -> None:
        super().__init__(data)
        self.document, self.toolset = base.document, toolset
        if base.catalog.settings.own_question_counts:
            del self.fields["own_question_counts"]
        if any(tool.endpoint for tool in toolset.tools):
            connection: Any = self.fields["connection"]
            connection.choices = [
                ("", "None: my own code runs them"),
                *((n, n) for n in connections_for(agent)),
            ]
        else:
            del self.fields["connection"]
        self.rows = [self._row(number, tool) for number, tool in enumerate(toolset.tools)]
        self.reads = [
            self._read_row(number, row) for number, row in enumerate(self.rows) if self._may_read(row)
        ]
        self.slots: dict[tools.Slot, EvidenceRow] = {}
        self.has_more_slots = False
        for row in self.rows:
            if row.pick is not None and not self.has_more_slots:
                self._add_slots(row)

    @property
    def read_levels(self) -> list[str]:
        return [name for name, level in self.document["levels"].items() if not level["effect"]]

    def _may_read(self, row: Row) -> bool:
        """Whether its level has no effect, or may yet be set to such a one."""
        is_read = row.level in self.read_levels or row.choice is not None
        return is_read and not row.tool.hands_off

    def _read_row(self, number: int, row: Row) -> ReadRow:
        label = f"Example of what {row.tool.name} returns"
        widget = forms.Textarea({"rows": 2, "class": "code", "spellcheck": "false", "aria-label": label})
        self.fields[f"lookup-{number}"] = forms.BooleanField(required=False)
        self.fields[f"example-{number}"] = ExampleResult(required=False, max_length=MAX_PASTED, widget=widget)
        lookup = tools.lookup_for(row.tool, self.document)
        return ReadRow(row, lookup, self[f"lookup-{number}"], self[f"example-{number}"])

    @property
    def lookups(self) -> dict[str, Any]:
        """The ticked tools that are to be lookups, each with its example."""
        picked, given = {row.tool.name for row in self.picked}, self.cleaned_data
        return {
            read.row.tool.name: given.get(read.example.name)
            for read in self.reads
            if read.row.tool.name in picked and given.get(read.use.name)
        }

    def _add_slots(self, row: Row) -> None:
        for slot, (kind, need) in tools.needs_for(row.tool, self.document).items():
            if slot not in self.slots:
                if (number := len(self.slots)) == _MOST_SLOTS:
                    self.has_more_slots = True
                    return
                evidence = self._menu(
                    f"evidence-{number}", f"Evidence for {slot.label}", EVIDENCE, need.evidence
                )
                unit = None
                if kind in ("integer", "number"):
                    unit = self._menu(f"unit-{number}", f"Unit of {slot.label}", UNITS, need.unit)
                self.slots[slot] = EvidenceRow(slot.label, evidence, unit)
            self.slots[slot].takers.append(row)

    def _menu(self, name: str, label: str, choices: list[tuple[str, str]], initial: str) -> forms.BoundField:
        widget = forms.Select({"aria-label": label})
        self.fields[name] = forms.ChoiceField(required=False, choices=choices, initial=initial, widget=widget)
        return self[name]

    @property
    def needs(self) -> dict[tools.Slot, tools.Need]:
        def chosen(menu: forms.BoundField | None) -> str:
            return "plain" if menu is None else str(self.cleaned_data.get(menu.name) or menu.initial)

        return {slot: tools.Need(chosen(row.evidence), chosen(row.unit)) for slot, row in self.slots.items()}

    def _row(self, number: int, tool: tools.Tool) -> Row:
        if tool.fault:
            return Row(tool, "", [], None, None)
        action = self.document["actions"].get(tools.action_for(tool, self.document), {})
        changes = tools.changes_in(tool, action) if action else []
        is_first = not any("imported" in other for other in self.document["actions"].values())
        ticked = (
            bool(changes and "imported" in action) if action else is_first and len(self.toolset.tools) <= _FEW
        )
        self.fields[f"pick-{number}"] = forms.BooleanField(required=False, initial=ticked)
        if action:
            return Row(tool, action["level"], changes, self[f"pick-{number}"], None)
        others = [(name, name) for name in self.document["levels"] if name != "irreversible"]
        self.fields[f"level-{number}"] = forms.ChoiceField(
            required=False,
            choices=[("", "irreversible"), *others],
            initial=tool.first_level,
            widget=forms.Select({"aria-label": f"Level of {tool.name}"}),
        )
        return Row(tool, "", [], self[f"pick-{number}"], self[f"level-{number}"])

    @property
    def picked(self) -> list[Row]:
        return [row for row in self.rows if row.pick is not None and self.cleaned_data.get(row.pick.name)]

    @property
    def absent(self) -> list[str]:
        """The names of tools that were imported before, but are not in this file."""
        names = {tool.name for tool in self.toolset.tools}
        imported = (
            action.get("tool", "") for action in self.document["actions"].values() if "imported" in action
        )
        return [name for name in imported if name and name not in names]

    def clean(self) -> None:
        if not 0 < len(self.picked) <= tools.MAX_ADDED:
            raise forms.ValidationError(f"Tick from 1 to {tools.MAX_ADDED} tools.")
        if any(name.startswith("level-") for name in self.errors):
            raise forms.ValidationError("A level that you chose no longer exists. Choose again.")
        if any(name.startswith(("evidence-", "unit-")) for name in self.errors):
            raise forms.ValidationError("Choose each argument's evidence and unit from its menu.")
        if any(name.startswith("example-") for name in self.errors):
            raise forms.ValidationError("An example of a result cannot be read. See it below.")
        lookups = self.lookups
        for row in self.picked:
            level = row.level if row.choice is None else self.cleaned_data[row.choice.name]
            if row.tool.name in lookups and level not in self.read_levels:
                raise forms.ValidationError(
                    f"{row.tool.name} can be a lookup only if it changes nothing. Choose a level with no "
                    "effect for it, or do not make it a lookup."
                )

    def merged(self, base: engine.Rulebook) -> tools.Merged:
        levels = {
            row.tool.name: self.cleaned_data[row.choice.name] for row in self.picked if row.choice is not None
        }
        if self.cleaned_data.get("own_question_counts"):
            base = engine.build(base.document | {"own_question_counts": True})
        try:
            return tools.merge(
                base,
                [row.tool for row in self.picked],
                levels,
                self.cleaned_data.get("connection", ""),
                self.needs,
                self.lookups,
            )
        except engine.InvalidRulebook as error:
            raise Refused("These tools do not fit the rulebook:", tuple(map(str, error.problems))) from None
