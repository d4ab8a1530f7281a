from dataclasses import fields, replace
from itertools import chain
from typing import Any, ClassVar

from django import forms

from rules_app.models import Agent, Connection

from .services import OAuth

NEW_HEADERS = 3


def _password(label: str = "", about: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, help_text=about, required=False, widget=widget)


class SecretForm(forms.Form):
    """A form with a secret that is stored but never shown."""

    secret_label: ClassVar[str]
    secret_about: ClassVar[str] = ""

    secret = _password()
    remove_secret = forms.BooleanField(label="Remove the stored one", required=False)

    def __init__(self, data: Any, *, initial: dict[str, Any], has_secret: bool) -> None:
        super().__init__(data, initial=initial)
        self.fields["secret"].label = self.secret_label
        if has_secret:
            self.fields["secret"].help_text = "One is stored. Leave this empty to keep it."
        else:
            self.fields["secret"].help_text = f"{self.secret_about} It is encrypted, and never shown again."
            del self.fields["remove_secret"]

    @property
    def new_secret(self) -> str | None:
        """The secret to store. None keeps the stored secret, and an empty string removes it."""
        return self.cleaned_data["secret"] or ("" if self.cleaned_data.get("remove_secret") else None)


class ConnectionForm(SecretForm):
    name = forms.CharField(max_length=100, help_text="The name by which rulebooks refer to it.")
    base_url = forms.CharField(
        label="Address", max_length=500, help_text="Such as https://shop.example.com/api."
    )
    header = forms.CharField(label="Credential header", max_length=100)
    html_404 = forms.BooleanField(
        label="This shop says “not found” with a web page",
        required=False,
        help_text="Otherwise a lookup that gets a 404 page of HTML or text is unavailable, since a proxy may "
        "have sent it. With this ticked, a blocklist behind a broken proxy would read as “not blocked”.",
    )
    post_lookups = forms.BooleanField(
        label="Lookups may POST, for GraphQL and search",
        required=False,
        help_text="Authors can then POST to any path here, even from a draft in the simulator. Tick it only "
        "if this address and its credential can do nothing but read.",
    )
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.order_by("name"),
        label="Only for these agents",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, any agent may use it. An agent's authors can read whatever it can GET.",
    )
    token_url = forms.CharField(
        label="Token address",
        max_length=500,
        required=False,
        help_text="Such as https://login.example.com/oauth/token. Empty it to turn OAuth2 off.",
    )
    client_id = forms.CharField(label="Client ID", max_length=500, required=False)
    client_secret = _password("Client secret", "It is encrypted, and never shown again.")
    scope = forms.CharField(
        label="Scopes", max_length=1000, required=False, help_text="Optional. Put spaces between them."
    )
    audience = forms.CharField(max_length=500, required=False, help_text="Optional. Some providers need it.")
    secret_in_body = forms.BooleanField(
        label="Send the ID and secret in the request's body",
        required=False,
        help_text="Otherwise they go as HTTP Basic, which most providers take.",
    )

    secret_label = "Credential"
    secret_about = "The header's whole value, such as “Bearer abc123”."
    field_order = ["name", "base_url", "header", "secret", "remove_secret"]

    def __init__(self, data: Any, connection: Connection) -> None:
        agents = connection.agents.all() if connection.pk else []
        initial = vars(connection) | {"agents": agents, "client_secret": ""}
        super().__init__(data, initial=initial, has_secret=bool(connection.credential))
        self.fields["name"].disabled = bool(connection.pk)
        if connection.client_secret:
            self.fields["client_secret"].help_text = "One is stored. Leave this empty to keep it."
        self.stored_headers = connection.header_names
        for name in self.stored_headers:
            self.fields[f"value:{name}"] = _password(f"New value of {name}")
            self.fields[f"remove:{name}"] = forms.BooleanField(label=f"Remove {name}", required=False)
        for number in range(1, NEW_HEADERS + 1):
            self.fields[f"header-{number}"] = forms.CharField(
                label=f"New header {number}", max_length=100, required=False
            )
            self.fields[f"value-{number}"] = _password(f"Value of new header {number}")

    @property
    def header_rows(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        stored = [(self[f"value:{name}"], self[f"remove:{name}"]) for name in self.stored_headers]
        return stored + [(self[f"header-{n}"], self[f"value-{n}"]) for n in range(1, NEW_HEADERS + 1)]

    @property
    def oauth_fields(self) -> list[forms.BoundField]:
        return [self[one.name] for one in fields(OAuth)]

    @property
    def main_fields(self) -> list[forms.BoundField]:
        folded = {one.name for one in chain(self.oauth_fields, *self.header_rows)}
        return [one for one in self.visible_fields() if one.name not in folded]

    @property
    def has_headers(self) -> bool:
        return bool(self.stored_headers) or any(one.value() for one in chain(*self.header_rows))

    @property
    def has_oauth(self) -> bool:
        return any(one.value() for one in self.oauth_fields)

    def clean(self) -> None:
        data = self.cleaned_data
        self.header_changes = [
            (name, data.get(f"value:{name}", ""))
            for name in self.stored_headers
            if data.get(f"value:{name}") or data.get(f"remove:{name}")
        ]
        for number in range(1, NEW_HEADERS + 1):
            name, value = (data.get(f"{part}-{number}") for part in ("header", "value"))
            if name and value:
                self.header_changes.append((name, value))
            elif name or value:
                self.add_error(f"{'value' if name else 'header'}-{number}", "Give both a name and a value.")

    @property
    def oauth(self) -> OAuth:
        given = {one.name: self.cleaned_data[one.name] for one in self.oauth_fields}
        return replace(OAuth(**given), client_secret=given["client_secret"] or None)
