"""Listing the model providers, and changing them. Each change is recorded, but a key never is."""

import re
from typing import Any
from urllib.parse import parse_qsl

from django.conf import settings
from django.db import IntegrityError, transaction

from audit_app.recording.events import Change, record_change
from rules_app import language
from rules_app.errors import Refused
from rules_app.integrations.checks import UNREADABLE_SECRET, Check, answered
from rules_app.integrations.connections.services import check_url, origin_of
from rules_app.language.llm.endpoints import Options
from rules_app.language.llm.json_text import read_object
from rules_app.language.llm.model import Question
from rules_app.language.llm.schema import strict_object
from rules_app.models import Provider
from rules_app.models.encryption import WrongKey, decrypt, encrypt

ENVIRONMENT = "environment"

_RECORDED = ("name", "base_url", "model", "retention", "enabled")
_SECRET_PARAMETER = re.compile("key$|token$|secret|password|^(sig|code)$", re.IGNORECASE)


def endpoints() -> list[language.Endpoint]:
    """The enabled providers in order, and then the one that the environment sets."""
    listed = [*map(_endpoint_of, Provider.objects.filter(enabled=True)), environment_endpoint()]
    return [endpoint for endpoint in listed if endpoint]


def environment_endpoint() -> language.Endpoint | None:
    return language.Endpoint(ENVIRONMENT, **settings.INTERLOCK_MODEL) if settings.INTERLOCK_MODEL else None


def options_of(provider: Provider) -> Options:
    return Options.model_validate_json(provider.options)


def _endpoint_of(provider: Provider) -> language.Endpoint:
    key = decrypt(provider.api_key) if provider.api_key else ""
    return language.Endpoint(provider.name, provider.base_url, key, provider.model, options_of(provider))


def check_provider(provider: Provider) -> Check:
    try:
        return check_endpoint(_endpoint_of(provider))
    except WrongKey:
        return Check(False, f"The provider {provider.name} was not tested, because {UNREADABLE_SECRET}.")


def check_endpoint(endpoint: language.Endpoint) -> Check:
    """Asks a question that holds nobody's data, as a turn would."""
    question = Question(
        "test",
        'Answer with the JSON object {"ready": true}, and nothing else.',
        [{"role": "user", "content": "Are you ready?"}],
        read_object,
        strict_object({"ready": {"type": "boolean"}}),
    )
    model = language.Model([endpoint], settings.INTERLOCK_TURN_SECONDS)
    if failure := model.ask(question).failure:
        why = failure.removeprefix(f"{endpoint.name}: ")
        if unexplained := re.fullmatch(r"answered with status (\d+)( \(\S+\))?", why):
            why = answered(int(unexplained[1])) + (unexplained[2] or "")
        subject = "" if why.startswith(("its ", "the ")) else "it "
        return Check(False, f"The provider {endpoint.name} failed the test, because {subject}{why}.")
    seconds = model.attempts[-1]["milliseconds"] / 1000
    return Check(True, f"The provider {endpoint.name} works: {endpoint.model} answered in {seconds:.1f} s.")


def configured_model(only: str | None = None) -> language.Model | None:
    """A model that uses all the providers, or `only` that one. None if there is no such provider.

    The model's deadline starts now.
    """
    chosen = [endpoint for endpoint in endpoints() if only in (None, endpoint.name)]
    return language.Model(chosen, settings.INTERLOCK_TURN_SECONDS) if chosen else None


@transaction.atomic
def save_provider(*, actor: str, provider: Provider, values: dict[str, Any], api_key: str | None) -> None:
    """Saves a provider. An `api_key` of None keeps the stored one, unless the host changes."""
    before, base_url = _for_the_record(provider) if provider.pk else None, _checked(values["base_url"])
    if api_key is None and provider.api_key and origin_of(base_url) != origin_of(provider.base_url):
        raise Refused("The host has changed. Enter the key again, or remove it.")
    if api_key and not re.fullmatch(r"[!-~]+", api_key):
        raise Refused("A key is printable ASCII characters, with no space.")
    if values["name"] == ENVIRONMENT:
        raise Refused(f"The name {ENVIRONMENT} is reserved for the provider that the environment sets.")
    vars(provider).update({name: values[name] for name in _RECORDED}, base_url=base_url)
    provider.options = values["options"].model_dump_json(exclude_defaults=True)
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


def _checked(text: str) -> str:
    """Validates an address. It may have a query, but not one with a secret, since addresses are shown."""
    address, _, query = text.strip().partition("?")
    if any(_SECRET_PARAMETER.search(name) for name, _ in parse_qsl(query)):
        raise Refused("Keep the key out of the address. Enter it as the API key.")
    try:
        url = check_url(address) + f"?{query}" * bool(query)
    except Refused:
        url = ""
    if not url or len(url) > 500 or not re.fullmatch(r'[!"$-~]*', query):
        raise Refused("The address must look like https://api.openai.com/v1, with no user, password or #.")
    return url


def _for_the_record(provider: Provider) -> dict[str, Any]:
    options = options_of(provider).model_dump(exclude_defaults=True)
    recorded = {name: getattr(provider, name) for name in _RECORDED}
    return recorded | options | {"key": "set" if provider.api_key else "none"}
