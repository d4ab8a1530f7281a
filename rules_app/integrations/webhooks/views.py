from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from rules_app.errors import flashed, shown_on
from rules_app.models import Agent
from rules_app.models.webhooks import Webhook
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, ShownOnce, site_page

from . import services
from .notices import EVENTS, label_of

SHOWN = 50


class WebhookForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Say who or what receives it.")
    url = forms.CharField(
        label="Address", max_length=1000, help_text="Such as https://alerts.example.com/interlock."
    )
    agent = forms.ModelChoiceField(Agent.objects.order_by("name"), required=False, empty_label="All agents")
    events = forms.MultipleChoiceField(
        label="Send a notice when",
        choices=[(event, kind.label) for event, kind in EVENTS.items()],
        widget=forms.CheckboxSelectMultiple,
    )
    enabled = forms.BooleanField(label="Turned on", required=False)


class SlackForm(WebhookForm):
    name = forms.CharField(max_length=100, help_text="Such as the channel's name.")
    url = forms.CharField(
        label="Slack's webhook URL",
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="In a Slack app, turn on Incoming Webhooks, add one for the channel, and copy its URL. "
        "It is encrypted, and never shown again.",
    )

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        if initial["secret"]:
            self.fields["url"].required = False
            self.fields["url"].help_text = "One is stored. Leave this empty to keep it."


@site_page
def webhooks(request: PageRequest) -> HttpResponse:
    undelivered = Q(deliveries__delivered=False)
    listed = Webhook.objects.select_related("agent").annotate(
        waiting=Count("deliveries", filter=Q(deliveries__next_try_at__isnull=False)),
        given_up=Count("deliveries", filter=undelivered & Q(deliveries__next_try_at=None)),
    )
    rows = [(each, map(label_of, each.events.split())) for each in listed.order_by("name", "pk")]
    return render(request, "integrations/webhooks/list.html", {"rows": rows})


@never_cache
@site_page
def webhook(request: PageRequest, webhook_id: int | None = None, slack: bool = False) -> HttpResponse:
    stored = Webhook(events=" ".join(EVENTS), is_slack=slack) if webhook_id is None else _find(webhook_id)
    initial = vars(stored) | {"agent": stored.agent_id, "events": stored.events.split()}
    kind = SlackForm if stored.is_slack else WebhookForm
    form = shared_form(request, request.POST or None, lambda data: kind(data, initial=initial))
    if form.is_valid():
        with shown_on(form):
            secret = services.save_webhook(actor=request.user.username, webhook=stored, **form.cleaned_data)
            if secret:
                return _show_secret(request, stored, secret)
            messages.success(request, f"Saved the webhook {stored}.")
            return redirect("webhook", stored.pk)
    recent = list(stored.deliveries.order_by("-created_at")[:SHOWN]) if stored.pk else []
    context = {
        "form": form,
        "webhook": stored,
        "deliveries": [(each, label_of(each.event)) for each in recent],
        "sending": any(each.next_try_at and each.tries < 2 for each in recent),
    }
    template = "integrations/webhooks/deliveries.html" if request.htmx else "integrations/webhooks/form.html"
    return render(request, template, context)


@never_cache
@require_POST
@site_page
def replace_secret(request: PageRequest, webhook_id: int) -> HttpResponse:
    stored = _find(webhook_id)
    with flashed(request):
        secret = services.replace_secret(actor=request.user.username, webhook=stored)
        return _show_secret(request, stored, secret)
    return redirect("webhook", webhook_id)


@require_POST
@site_page
def send_test(request: PageRequest, webhook_id: int) -> HttpResponse:
    with flashed(request):
        services.send_test(actor=request.user.username, webhook=_find(webhook_id)).show(request)
    return redirect("webhook", webhook_id)


@require_POST
@site_page
def send_again(request: PageRequest, webhook_id: int, delivery_id: UUID) -> HttpResponse:
    delivery = get_object_or_404(_find(webhook_id).deliveries, pk=delivery_id)
    with flashed(request):
        services.send_again(actor=request.user.username, delivery=delivery)
    return redirect("webhook", webhook_id)


@require_POST
@site_page
def delete(request: PageRequest, webhook_id: int) -> HttpResponse:
    services.delete_webhook(actor=request.user.username, webhook=_find(webhook_id))
    messages.success(request, "Deleted the webhook.")
    return redirect("webhooks")


def _show_secret(request: PageRequest, stored: Webhook, secret: str) -> HttpResponse:
    context, url = {"webhook": stored, "secret": secret}, reverse("webhook", args=[stored.pk])
    return ShownOnce(request, "integrations/webhooks/secret.html", context, url=url)


def _find(webhook_id: int) -> Webhook:
    return get_object_or_404(Webhook, pk=webhook_id)
