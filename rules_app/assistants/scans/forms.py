from typing import Any

from django import forms

from rules_app import engine
from rules_app.integrations.providers.services import endpoints

from .items import Batch
from .json_items import read_time
from .uploads import Reader

DATE_ORDERS = {
    "": "Ask me if it is unclear",
    "day_first": "Day first: 31/12/26",
    "month_first": "Month first: 12/31/26",
    "year_first": "Year first: 26/12/31",
}


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class Files(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None] * self.required]


class ScanForm(forms.Form):
    chats = Files(
        widget=ManyFiles({"accept": ".txt,.json,.zip"}),
        help_text="WhatsApp exports or JSON items: up to 100 files, or more in a zip.",
    )
    me = forms.CharField(
        label="I am",
        required=False,
        widget=forms.Textarea({"rows": 1}),
        help_text="Your name as the chats spell it. If you have several, put one on each line.",
    )
    date_order = forms.ChoiceField(label="Dates in the exports", required=False, choices=DATE_ORDERS.items())
    now = forms.CharField(
        label="As of",
        required=False,
        widget=forms.TextInput({"type": "datetime-local"}),
        help_text="Optional. What counts as today, in the rulebook's time zone.",
    )
    provider = forms.ChoiceField(label="Read by", required=False)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.label_suffix = ""
        provider: Any = self.fields["provider"]
        offered = [(endpoint.name, f"{endpoint.name} ({endpoint.model})") for endpoint in endpoints()]
        provider.choices = offered or [("", "No model: score and select only")]

    def batch(self, timezone: str) -> Batch:
        """Reads the uploaded files. Raises `engine.InvalidValue`."""
        data = self.cleaned_data
        batch = Reader(timezone, data["date_order"]).add_files((file.name, file) for file in data["chats"])
        batch.me = [engine.scrub(name) for name in data["me"].splitlines() if name.strip()] or batch.me
        batch.now = read_time(data["now"], timezone) or batch.now
        return batch


class MarkForm(forms.Form):
    finding_id = forms.IntegerField(min_value=1, max_value=2**62)
    right = forms.NullBooleanField()
