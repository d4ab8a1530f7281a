from functools import partial

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app.errors import shown_on
from rules_app.integrations.connections.forms import SecretForm
from rules_app.models import Provider
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, site_page

from .services import delete_provider, move_provider_up, save_provider


class ProviderForm(SecretForm):
    name = forms.CharField(max_length=100)
    base_url = forms.CharField(
        label="Address",
        max_length=500,
        help_text="Any OpenAI-compatible endpoint, such as https://api.openai.com/v1.",
    )
    model = forms.CharField(max_length=200)
    retention = forms.CharField(
        label="Data retention",
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text="What the provider keeps, and for how long. It receives customers' messages and results.",
    )
    enabled = forms.BooleanField(label="In use", required=False)

    secret_label = "API key"
    field_order = ["name", "base_url", "model", "secret", "remove_secret"]


@site_page
def providers(request: PageRequest) -> HttpResponse:
    configured = settings.INTERLOCK_MODEL
    environment = configured and {key: configured[key] for key in ("base_url", "model")}
    return render(
        request,
        "integrations/providers/list.html",
        {"providers": Provider.objects.all(), "environment": environment},
    )


@site_page
def provider(request: PageRequest, provider_id: int | None = None) -> HttpResponse:
    stored = get_object_or_404(Provider, pk=provider_id) if provider_id else Provider()
    build = partial(ProviderForm, initial=dict(vars(stored)), has_secret=bool(stored.api_key))
    form = shared_form(request, request.POST or None, build)
    if form.is_valid():
        with shown_on(form):
            save_provider(
                actor=request.user.username,
                provider=stored,
                values=form.cleaned_data,
                api_key=form.new_secret,
            )
            messages.success(request, f"Saved the provider {stored.name}.")
            return redirect("providers")
    return render(request, "integrations/providers/form.html", {"form": form, "provider": stored})


@require_POST
@site_page
def move_up(request: PageRequest, provider_id: int) -> HttpResponse:
    move_provider_up(actor=request.user.username, provider=get_object_or_404(Provider, pk=provider_id))
    return redirect("providers")


@require_POST
@site_page
def delete(request: PageRequest, provider_id: int) -> HttpResponse:
    delete_provider(actor=request.user.username, provider=get_object_or_404(Provider, pk=provider_id))
    messages.success(request, "Deleted the provider.")
    return redirect("providers")
