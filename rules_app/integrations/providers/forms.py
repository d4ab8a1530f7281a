import json
from typing import Any

from django import forms
from django.conf import settings
from pydantic import ValidationError

from rules_app import engine
from rules_app.integrations.connections.forms import SecretForm
from rules_app.language.llm.endpoints import Options
from rules_app.language.llm.presets import OTHER, PRESETS
from rules_app.models import Provider

from .services import options_of

_FOLDED = ("timeout", "token_cap", "temperature", "key_header", "extra_body")


class ProviderForm(SecretForm):
    name = forms.CharField(max_length=100)
    preset = forms.ChoiceField(
        label="Service",
        required=False,
        choices=[
            ("", "Recognise it from the address"),
            *((name, one.label) for name, one in PRESETS.items()),
        ],
        help_text="Interlock knows each service’s address, and what it needs in a request.",
    )
    base_url = forms.CharField(
        label="Address",
        required=False,
        max_length=500,
        help_text="Leave this empty for the service’s usual address. For Azure, paste the endpoint from the "
        "portal. Anything after a “?”, such as api-version, is sent with each request.",
    )
    model = forms.CharField(max_length=200, help_text="As the service names it. For Azure, the deployment.")
    retention = forms.CharField(
        label="Data retention",
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text="What the provider keeps, and for how long. It receives customers' messages and results.",
    )
    enabled = forms.BooleanField(label="In use", required=False)

    timeout = forms.FloatField(label="Timeout in seconds", required=False)
    token_cap = forms.IntegerField(
        required=False,
        help_text="The most tokens for one answer, thinking included. If this is empty, an answer that is "
        "cut off is asked for again with more room.",
    )
    temperature = forms.CharField(required=False, help_text="From 0 to 2, or “none” to send no temperature.")
    key_header = forms.CharField(
        label="Header for the key",
        required=False,
        help_text="Such as api-key. In Authorization, the key is sent as a bearer token.",
    )
    extra_body = forms.CharField(
        label="Extra parameters",
        required=False,
        max_length=4000,
        widget=forms.Textarea({"rows": 2}),
        help_text='JSON that is added to each request, such as {"reasoning_effort": "low"}. It is recorded '
        "in the change log, so put no secret here.",
    )

    secret_label = "API key"
    field_order = ["name", "preset", "base_url", "model", "secret", "remove_secret"]

    def __init__(self, data: Any, *, provider: Provider) -> None:
        options = options_of(provider).model_dump(exclude_defaults=True)
        if "extra_body" in options:
            options["extra_body"] = json.dumps(options["extra_body"], ensure_ascii=False)
        super().__init__(data, initial=vars(provider) | options, has_secret=bool(provider.api_key))
        self.fields["timeout"].help_text = (
            "How long to wait for one answer before trying the next provider. A customer’s turn ends after "
            f"{settings.INTERLOCK_TURN_SECONDS:g} seconds in any case (INTERLOCK_TURN_SECONDS)."
        )

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in _FOLDED]

    def option_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _FOLDED]

    def shows_options(self) -> bool:
        return any(field.value() not in (None, "") for field in self.option_fields())

    def clean_temperature(self) -> str:
        return str(self.cleaned_data["temperature"]).lower()

    def clean_extra_body(self) -> Any:
        text = self.cleaned_data["extra_body"] or "{}"
        try:
            parsed = engine.parse_json(text)
        except engine.InvalidValue as error:
            raise forms.ValidationError(f"This cannot be read: {error}.") from None
        if not isinstance(parsed, dict) or engine.scrub(parsed) != parsed:
            raise forms.ValidationError('Write one JSON object of plain text, such as {"seed": 1}.')
        return json.loads(text)  # The strict parser's decimals cannot be sent.

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        self._fill_in_address(values)
        given = {name: values[name] for name in Options.model_fields if values.get(name) not in (None, "")}
        try:
            values["options"] = Options(**given)
        except ValidationError as error:
            for name, message in {str(one["loc"][0]): one["msg"] for one in error.errors()[::-1]}.items():
                sentence = message.removeprefix("Value error, ").replace("Input should", "This should")
                self.add_error(name, f"{sentence[0].upper()}{sentence[1:]}.")
        return values

    def _fill_in_address(self, values: dict[str, Any]) -> None:
        """An empty address, or the usual one of the service that was chosen before, follows the service."""
        chosen, before = (PRESETS.get(one.get("preset", ""), OTHER) for one in (values, self.initial))
        if values.get("base_url") == "" or (values.get("base_url") == before.address and chosen.address):
            values["base_url"] = chosen.address
            if not chosen.address:
                self.add_error("base_url", "Enter the address, or choose a service that has a usual one.")
