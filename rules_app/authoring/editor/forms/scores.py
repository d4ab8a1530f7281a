"""Forms for a scan's limits, its kinds of finding, and a scoring row's description."""

from django import forms

from rules_app.store.versions import Data

from .base import EntryForm, Text, name_field

WRITERS = {"me": "Me", "others": "Someone else", "anyone": "Anyone"}


class ScoreRowForm(EntryForm):
    description = Text(about="Why the row exists.", rows=3)

    def result(self) -> tuple[str, Data]:
        return self.entry.name, self.stored | super().result()[1]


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
