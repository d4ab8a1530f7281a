from typing import Any

from django import forms
from django.template.defaultfilters import date
from django.utils.timezone import localtime

from audit_app.models.incidents import Incident
from audit_app.search.releases import releases_of

from .services import NEVER_RELEASED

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


def _version(label: str) -> forms.TypedChoiceField:
    errors = {"invalid_choice": NEVER_RELEASED}
    return forms.TypedChoiceField(
        label=label, coerce=int, empty_value=None, required=False, error_messages=errors
    )


class FindingsForm(forms.Form):
    title = forms.CharField(max_length=MAX_TITLE)
    cause = forms.ChoiceField(
        choices=[("", "Not known yet"), *Incident.Cause.choices], required=False, label="Where it went wrong"
    )
    cause_words = forms.CharField(
        max_length=MAX_TEXT, required=False, label="What went wrong", widget=forms.Textarea({"rows": 4})
    )
    caused_in = _version("Caused by version")
    mended_in = _version("Fixed in version")
    revision = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, incident: Incident, data: Any = None) -> None:
        super().__init__(data, initial={name: getattr(incident, name) for name in self.base_fields})
        first = {release.number: release for release in reversed(releases_of(incident.agent))}
        for name in ("caused_in", "mended_in"):
            # A version that is already named stays on offer, so that saving cannot drop it unseen.
            numbers = sorted(filter(None, {*first, getattr(incident, name)}), reverse=True)
            options = [
                (n, f"{n}, released {date(localtime(first[n].at), 'j M Y')}" if n in first else str(n))
                for n in numbers
            ]
            field: Any = self.fields[name]
            field.choices = [("", "Not known yet"), *options]


class NoteForm(forms.Form):
    text = forms.CharField(max_length=MAX_TEXT, label="New note", widget=forms.Textarea({"rows": 2}))


class RemovalForm(forms.Form):
    request = forms.UUIDField()
