"""Forms for the adviser's settings, lessons and examples."""

from typing import Any

from django import forms

from rules_app.integrations.providers.services import ENVIRONMENT, endpoints
from rules_app.models.adviser import Adviser, Answer

from .masked_requests import MAX_TEXT

# No provider can have this name, since a form strips the spaces from a name.
NO_MODEL = " none"


def _text(label: str, rows: int = 3, **more: Any) -> forms.CharField:
    return forms.CharField(label=label, max_length=MAX_TEXT, widget=forms.Textarea({"rows": rows}), **more)


class SettingsForm(forms.Form):
    approval_criteria = _text("Approve when", required=False, help_text="In plain words, for the model.")
    rejection_criteria = _text("Reject when", required=False)
    provider = forms.ChoiceField(label="Provider", required=False)
    model = forms.CharField(
        max_length=200, required=False, help_text="Leave it empty to use the provider's model."
    )
    embedding_provider = forms.ChoiceField(required=False)
    embedding_model = forms.CharField(
        max_length=200,
        required=False,
        help_text="Compares the text of requests by meaning. Leave it empty to compare by shared words. "
        "If you change it, all examples are indexed again.",
    )
    lesson_tokens = forms.IntegerField(
        label="Tokens for lessons",
        min_value=200,
        max_value=8000,
        help_text="Above this size, the older lessons are merged. A token is about four letters.",
    )

    def __init__(self, data: Any, adviser: Adviser) -> None:
        super().__init__(data, initial=vars(adviser) | ({} if adviser.uses_model else {"provider": NO_MODEL}))
        names = {
            endpoint.name: "From the environment" if endpoint.name == ENVIRONMENT else endpoint.name
            for endpoint in endpoints()
        }
        self.has_providers = bool(names)
        for name, usual, more in (
            ("provider", "All providers, tried in order", {NO_MODEL: "None: the precedents vote"}),
            ("embedding_provider", "The first provider", {}),
        ):
            chosen = getattr(adviser, name)
            gone = {chosen: f"{chosen} (not in use)"} if chosen and chosen not in names else {}
            self.fields[name].choices = list(({"": usual} | names | gone | more).items())  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        values["uses_model"] = values.get("provider") != NO_MODEL
        if not values["uses_model"]:
            values |= {"provider": "", "model": ""}
        elif values.get("model") and not values.get("provider"):
            self.add_error("provider", "Choose the provider that has this model.")
        if values.get("embedding_model") and not self.has_providers:
            self.add_error("embedding_model", "No provider is in use. A site administrator can add one.")
        return values


class LessonForm(forms.Form):
    text = forms.CharField(label="Lesson", max_length=16000, widget=forms.Textarea({"rows": 6}))
    token = forms.CharField(widget=forms.HiddenInput)


class ExampleForm(forms.Form):
    answer = forms.ChoiceField(label="The right answer", choices=Answer.choices)
    explanation = _text("Why", 4, required=False)
    token = forms.CharField(widget=forms.HiddenInput)


class FilterForm(forms.Form):
    q = forms.CharField(label="Containing", max_length=200, required=False)
    show = forms.ChoiceField(required=False)

    def __init__(self, data: Any, choices: list[str]) -> None:
        super().__init__(data)
        self.fields["show"].choices = [(name, name.capitalize()) for name in choices]  # type: ignore[attr-defined]
