"""`exclusive`: one action at a time for each agent, field and value."""

from decimal import Decimal
from typing import Any

from django.db import IntegrityError, transaction

from audit_app.masking import keyed_hash
from rules_app import engine
from rules_app.models import Agent, Conversation, Lock

from .states import Held


def value_key(agent: Agent, field: str, value: Any) -> str:
    """Equal values have one key, however their numbers are spelt."""
    if isinstance(value, Decimal):
        value = int(value) if value == int(value) else Decimal(format(value, "f").rstrip("0"))
    return keyed_hash(engine.dump_json([agent.pk, field, value], sort_keys=True))


def subject_key(agent: Agent, value: Any) -> str:
    """The subject's field may be renamed from one version to the next, so its name plays no part."""
    return "" if value is None else value_key(agent, "", value)


def locks_for(conversation: Conversation, agent: Agent, evaluation: engine.Evaluation) -> dict[str, bool]:
    """The keys that an action must hold, and whether each stays closed after an unknown outcome."""
    action, catalog, values = evaluation.action, evaluation.facts.catalog, evaluation.facts.values
    if action is None:
        return {}
    keys: dict[str, bool] = {}
    for field in action.spec.exclusive:
        value = values.get(field)
        # A request that is still open may hold the value under a name that the field used to have.
        for name in (field, *catalog.fields[field].formerly):
            keys |= {
                value_key(agent, name, one): True for one in (value if isinstance(value, list) else [value])
            }
    if action.effect and catalog.reads_history:
        keys[subject_key(agent, values.get(catalog.subject or "")) or conversation.key] = False
    return keys


def acquire(held: Held) -> bool:
    """Take all of a request's locks or none. Taking them in order rules out a deadlock."""
    taken = set(held.request.locks.values_list("key", flat=True)) if held.case.done else set()
    locks = [
        Lock(key=key, request=held.request, outlasts_unknown=outlasts)
        for key, outlasts in sorted(held.case.locks.items())
        if key not in taken
    ]
    try:
        with transaction.atomic():
            Lock.objects.bulk_create(locks)
    except IntegrityError:
        return False
    return True
