from typing import Any

from django import forms

from audit_app.models.incidents import Incident
from audit_app.search.releases import releases_of

MAX_TITLE, MAX_TEXT = 200, 10_000


class _IncidentChoice(forms.ModelChoiceField[Incident]):
    def label_from_instance(self, obj: Incident) -> str:
        return f"{obj.pk}. {obj.title}"


class GatherForm(forms.Form):
    """Adds one `request`, or all the requests that a list's `query` matches, to a new or open incident."""

    incident = _IncidentChoice(
        None,
        required=False,
        empty_label="A new incident",
        label="Add to",
        error_messages={"invalid_choice": "That incident is no longer open. Choose another."},
    )
    title = forms.CharField(max_length=MAX_TITLE, required=False, label="Title, if it is new")
    request = forms.UUIDField(required=False, widget=forms.HiddenInput)
    query = forms.CharField(max_length=MAX_TEXT, required=False, widget=forms.HiddenInput)

    def __init__(self, agent_slug: str, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        choice: Any = self.fields["incident"]
        choice.queryset = Incident.objects.filter(agent=agent_slug, closed_at=None).order_by("-pk")

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["incident"]) == bool(self.cleaned_data["title"]):
            raise forms.ValidationError("Either choose an incident, or give a new one a title.")


class FindingsForm(forms.Form):
    title = forms.CharField(max_length=MAX_TITLE)
    cause = forms.ChoiceField(
        choices=[("", "Not known yet"), *Incident.Cause.choices], required=False, label="Where it went wrong"
    )
    cause_words = forms.CharField(
        max_length=MAX_TEXT, required=False, label="What went wrong", widget=forms.Textarea({"rows": 4})
    )
    mended_in = forms.IntegerField(min_value=1, max_value=10**9, required=False, label="Fixed in version")
    revision = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, incident: Incident, data: Any = None) -> None:
        super().__init__(data, initial={name: getattr(incident, name) for name in self.base_fields})
        numbers = sorted({release.number for release in releases_of(incident.agent)})[-8:]
        listed = ", ".join(map(str, numbers)) or "none"
        self.fields["mended_in"].help_text = f"Latest published versions: {listed}."


class NoteForm(forms.Form):
    text = forms.CharField(max_length=MAX_TEXT, label="New note", widget=forms.Textarea({"rows": 2}))


class RemovalForm(forms.Form):
    request = forms.UUIDField()
