from typing import Any, ClassVar

from django import forms

from rules_app.models import Agent, Connection


class SecretForm(forms.Form):
    """A form with a secret that is stored but never shown."""

    secret_label: ClassVar[str]
    secret_about: ClassVar[str] = ""

    secret = forms.CharField(required=False, widget=forms.PasswordInput({"autocomplete": "new-password"}))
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
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.order_by("name"),
        label="Only for these agents",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, any agent may use it. An agent's authors can read whatever it can GET.",
    )

    secret_label = "Credential"
    secret_about = "The header's whole value, such as “Bearer abc123”."
    field_order = ["name", "base_url", "header", "secret", "remove_secret"]

    def __init__(self, data: Any, connection: Connection) -> None:
        initial = vars(connection) | {"agents": connection.agents.all() if connection.pk else []}
        super().__init__(data, initial=initial, has_secret=bool(connection.credential))
        self.fields["name"].disabled = bool(connection.pk)
