"""Listing the model providers, and changing them. Each change is recorded, but a key never is."""

import re
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction

from audit_app.recording.events import Change, record_change
from rules_app import language
from rules_app.errors import Refused
from rules_app.integrations.connections.services import check_url, origin_of
from rules_app.models import Provider
from rules_app.models.encryption import decrypt, encrypt

ENVIRONMENT = "environment"

_RECORDED = ("name", "base_url", "model", "retention", "enabled")


def endpoints() -> list[language.Endpoint]:
    """The enabled providers in order, and then the one that the environment sets."""
    listed = [
        language.Endpoint(row.name, row.base_url, decrypt(row.api_key) if row.api_key else "", row.model)
        for row in Provider.objects.filter(enabled=True)
    ]
    return listed + (
        [language.Endpoint(ENVIRONMENT, **settings.INTERLOCK_MODEL)] if settings.INTERLOCK_MODEL else []
    )


def configured_model(only: str | None = None) -> language.Model | None:
    """A model that uses all the providers, or `only` that one. None if there is no such provider.

    The model's deadline starts now.
    """
    chosen = [endpoint for endpoint in endpoints() if only in (None, endpoint.name)]
    return language.Model(chosen, settings.INTERLOCK_TURN_SECONDS) if chosen else None


@transaction.atomic
def save_provider(*, actor: str, provider: Provider, values: dict[str, Any], api_key: str | None) -> None:
    """Saves a provider. An `api_key` of None keeps the stored one, unless the host changes."""
    before, base_url = _for_the_record(provider) if provider.pk else None, check_url(values["base_url"])
    if api_key is None and provider.api_key and origin_of(base_url) != origin_of(provider.base_url):
        raise Refused("The host has changed. Enter the key again, or remove it.")
    if api_key and not re.fullmatch(r"[!-~]+", api_key):
        raise Refused("A key is printable ASCII characters, with no space.")
    if values["name"] == ENVIRONMENT:
        raise Refused(f"The name {ENVIRONMENT} is reserved for the provider that the environment sets.")
    vars(provider).update({name: values[name] for name in _RECORDED}, base_url=base_url)
    if api_key is not None:
        provider.api_key = encrypt(api_key) if api_key else ""
    if not provider.pk:
        provider.position = max(Provider.objects.values_list("position", flat=True), default=-1) + 1
    try:
        provider.save()
    except IntegrityError:
        raise Refused(f"There is already a provider named {provider.name}.") from None
    after = _for_the_record(provider) | ({"key": "replaced"} if before and api_key else {})
    if before != after:
        summary = f"{'Changed' if before else 'Added'} the provider {provider.name}"
        record_change(actor=actor, summary=summary, changes=[Change("provider", before, after)])


@transaction.atomic
def move_provider_up(*, actor: str, provider: Provider) -> None:
    order = list(Provider.objects.select_for_update())
    before, index = [row.name for row in order], order.index(provider)
    if index:
        order.insert(index - 1, order.pop(index))
        for position, row in enumerate(order):
            Provider.objects.filter(pk=row.pk).update(position=position)
        change = Change("order of the providers", before, [row.name for row in order])
        record_change(actor=actor, summary=f"Moved the provider {provider.name} up", changes=[change])


@transaction.atomic
def delete_provider(*, actor: str, provider: Provider) -> None:
    change = Change("provider", _for_the_record(provider), None)
    record_change(actor=actor, summary=f"Deleted the provider {provider.name}", changes=[change])
    provider.delete()


def _for_the_record(provider: Provider) -> dict[str, Any]:
    return {name: getattr(provider, name) for name in _RECORDED} | {
        "key": "set" if provider.api_key else "none"
    }
