"""The forms of the Proof page."""

import json
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django import forms

from .files import MAX_BYTES, Checkpoint, Unreadable, read_checkpoint
from .keys import public_keys
from .walk import EventFilter

MAX_REQUESTS = 500


class _Moment(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"})

    def to_python(self, value: Any) -> datetime | None:
        try:
            return at.astimezone(UTC) if (at := super().to_python(value)) else None
        except OverflowError:
            raise forms.ValidationError(self.error_messages["invalid"]) from None


class BundleForm(forms.Form):
    agent = forms.ChoiceField(required=False)
    since = _Moment(label="From", required=False)
    until = _Moment(required=False)

    def __init__(self, data: Any, user: Any) -> None:
        super().__init__(data)
        self.agents = tuple(sorted(user.agents_with("agent.view")))
        self.sees_everything = user.has_perm("site.administer")
        everything = "The whole record" if self.sees_everything else "All my agents"
        field: Any = self.fields["agent"]
        field.choices = [("", everything), *((slug, slug) for slug in self.agents)]

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since >= until:
            self.add_error("until", "This must be after the start.")
        given = forms.MultipleHiddenInput().value_from_datadict(self.data, self.files, "request") or ()
        if len(given) > MAX_REQUESTS:
            raise forms.ValidationError(f"Ask for at most {MAX_REQUESTS} requests at a time.")
        try:
            self.cleaned_data["request"] = tuple(dict.fromkeys(map(UUID, given)))
        except ValueError:
            raise forms.ValidationError("The address has a request id that is not valid.") from None

    def scope(self) -> EventFilter:
        data = self.cleaned_data
        agents = (data["agent"],) if data["agent"] else None if self.sees_everything else self.agents
        return EventFilter(agents, data["request"] or None, data["since"], data["until"])


class VerifyForm(forms.Form):
    checkpoint = forms.FileField(
        label="Against a checkpoint (optional)",
        help_text="A checkpoint that you saved also shows whether the newest events were removed.",
        required=False,
    )

    def clean_checkpoint(self) -> Checkpoint | None:
        if not (file := self.cleaned_data["checkpoint"]):
            return None
        data = file.read(MAX_BYTES)
        try:
            return read_checkpoint(data.decode(json.detect_encoding(data), "replace"), public_keys())
        except Unreadable as error:
            raise forms.ValidationError(f"{file.name}: {error}.") from None
