"""The input by which a rule, a value table or a precheck cites clauses of the policy."""

from typing import Any

from django import forms
from django.utils.text import Truncator

from rules_app import engine
from rules_app.models import Entry


class Picker(forms.CheckboxSelectMultiple):
    """A long list of tick boxes: the ticked ones show, and the rest fold away behind a search."""

    template_name = "authoring/policy/picker.html"

    def __init__(self, prompt: str) -> None:
        super().__init__()
        self.prompt = prompt

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        context = super().get_context(name, value, attrs)
        options = [option for _, group, _ in context["widget"]["optgroups"] for option in group]
        return context | {"prompt": self.prompt, "options": options}


def clause_label(clause: engine.ClauseSpec) -> str:
    return f"{clause.id} · {': '.join(filter(None, [clause.heading, Truncator(clause.text).chars(200)]))}"


class Citations(forms.MultipleChoiceField):
    def __init__(self, catalog: engine.Catalog, entry: Entry) -> None:
        super().__init__(
            label="Enforces these clauses of the policy",
            required=False,
            choices=[(clause.id, clause_label(clause)) for clause in catalog.policy],
            widget=Picker("Cite a clause"),
        )
        self._stored = [part.get("cites", []) for part in engine.citing_parts(entry.section, entry.data)]

    def clean(self, value: Any) -> list[str]:
        """An unchanged choice keeps its stored order."""
        chosen = list(dict.fromkeys(super().clean(value)))
        return next((stored for stored in self._stored if set(stored) == set(chosen)), chosen)
