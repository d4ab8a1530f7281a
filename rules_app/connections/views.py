from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app.access import PageRequest, site_page
from rules_app.errors import flashed, shown_on
from rules_app.models import Agent, Connection

from .services import delete_connection, save_connection


class ConnectionForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What a rulebook's lookups and actions call it.")
    base_url = forms.CharField(
        label="Address", max_length=500, help_text="Such as https://shop.example.com/api."
    )
    header = forms.CharField(label="Credential header", max_length=100)
    credential = forms.CharField(
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text="The header's whole value, such as “Bearer abc123”. It is encrypted and never shown.",
    )
    remove_credential = forms.BooleanField(label="Remove the stored credential", required=False)
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.order_by("name"),
        label="Only for these agents",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, any agent may use it. An agent's authors can read whatever it can GET.",
    )

    def __init__(self, data: Any, connection: Connection) -> None:
        agents = connection.agents.all() if connection.pk else []
        super().__init__(data, initial=vars(connection) | {"credential": "", "agents": agents})
        self.fields["name"].disabled = bool(connection.pk)
        if connection.credential:
            self.fields["credential"].help_text = "One is stored. Leave this empty to keep it."
        else:
            del self.fields["remove_credential"]


@site_page
def connections(request: PageRequest) -> HttpResponse:
    listed = Connection.objects.order_by("name").prefetch_related("agents")
    return render(request, "connections/list.html", {"connections": listed})


@site_page
def connection(request: PageRequest, connection_id: int | None = None) -> HttpResponse:
    stored = get_object_or_404(Connection, pk=connection_id) if connection_id else Connection()
    form = ConnectionForm(request.POST or None, stored)
    if form.is_valid():
        data = form.cleaned_data
        stored.name = data["name"]
        with shown_on(form):
            save_connection(
                actor=request.user.username,
                connection=stored,
                base_url=data["base_url"],
                header=data["header"],
                credential=data["credential"] or ("" if data.get("remove_credential") else None),
                agents=list(data["agents"]),
            )
            messages.success(request, f"Saved the connection {stored.name}.")
            return redirect("connections")
    return render(request, "connections/form.html", {"form": form, "connection": stored})


@require_POST
@site_page
def delete(request: PageRequest, connection_id: int) -> HttpResponse:
    with flashed(request):
        delete_connection(
            actor=request.user.username, connection=get_object_or_404(Connection, pk=connection_id)
        )
        messages.success(request, "Deleted the connection.")
    return redirect("connections")
