"""Forms for a workflow's limits, its kinds of finding, and what a scoring row has beyond its cells."""

from django import forms

from rules_app.store.versions import Data

from .base import EntryForm, Text, name_field

WRITERS = {"me": "Me", "others": "Someone else", "anyone": "Anyone"}


class ScoreRowForm(EntryForm):
    description = Text(about="Why the row exists.", rows=3)

    def result(self) -> tuple[str, Data]:
        return self.entry.name, self.stored | super().result()[1]


class FindingKindForm(EntryForm):
    key = name_field("What the model and labels call it, such as promise.")
    name = Text("Label", "What people see, such as My promise.")
    instruction = Text(about="What the model is to look for, in a sentence or two.", rows=3)
    written_by = forms.ChoiceField(
        label="Its quote must be written by",
        choices=WRITERS.items(),
        help_text="Code checks this. A finding that fails is shown as to be checked.",
    )


class LimitsForm(forms.Form):
    token = forms.CharField(widget=forms.HiddenInput)
    threshold = forms.IntegerField(help_text="The least score that is selected.")
    max_items = forms.IntegerField(label="Most items", help_text="The highest scores go first.")
    token_budget = forms.IntegerField(help_text="For all that is sent, estimated.")
    last_messages = forms.IntegerField(label="Messages read", help_text="The last so many of each item.")
