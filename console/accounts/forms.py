from django import forms
from django.contrib.auth.validators import UnicodeUsernameValidator

from console.models import Membership, User


class UserForm(forms.Form):
    email = forms.EmailField(required=False)
    creates_agents = forms.BooleanField(
        label="May create agents",
        required=False,
        help_text="They administer each agent that they create. Its rules can read and act through every "
        "connection that is not restricted to other agents.",
    )
    is_superuser = forms.BooleanField(
        label="Site administrator",
        required=False,
        help_text="Manages users, connections and agents, and has every role on every agent.",
    )


class NewUserForm(UserForm):
    username = forms.CharField(max_length=150, validators=[UnicodeUsernameValidator()])
    field_order = ["username"]

    def clean_username(self) -> str:
        username: str = User.normalize_username(self.cleaned_data["username"])
        if User.objects.filter(username__iexact=username).exists():
            raise forms.ValidationError("Someone already has this username.")
        return username


class ExistingUserForm(UserForm):
    is_active = forms.BooleanField(label="May sign in", required=False)


class RolesForm(forms.Form):
    user = forms.ModelChoiceField(User.objects.order_by("username"))
    roles = forms.MultipleChoiceField(choices=Membership.Role.choices, required=False)
