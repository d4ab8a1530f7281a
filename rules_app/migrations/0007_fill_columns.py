"""Works out each request's history key, each open request's locks, and why each draft was sent back.

It knows the stored shapes by itself, and takes from the product only its hash, cipher, JSON and spelling.
"""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from django.db import migrations
from django.db.models import F, Max

from audit_app.recording.masks import keyed_hash
from rules_app.engine import dump_json, folded, parse_json
from rules_app.models.encryption import WrongKey, decrypt, encrypt

HOLDING = ("checking", "granted", "unknown")
OPEN = ("awaiting_confirmation", "awaiting_approval", "ready", *HOLDING)


def key_of(*parts: Any) -> str:
    return keyed_hash(dump_json(list(parts), sort_keys=True))


def cases_of(requests: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """A request that cannot be read can neither run nor be counted, and must not stop the upgrade."""
    requests, after = requests.order_by("pk"), dict[str, Any]()
    while batch := list(requests.filter(**after)[:500]):
        for request in batch:
            with suppress(WrongKey):
                yield request, decrypt(request.encrypted)
        after = {"pk__gt": batch[-1].pk}


def fill_history_keys(apps: Any, editor: Any) -> None:
    requests = apps.get_model("rules_app", "Request").objects.exclude(subject="")
    requests.update(history_key=F("subject"))
    for request, case in cases_of(requests):
        for value in (*case["context"].values(), *case["facts"].values()):
            spelt = value
            if isinstance(value, Decimal):
                spelt = int(value) if value == int(value) else Decimal(format(value, "f").rstrip("0"))
            if key_of(request.agent_id, "", spelt) == request.subject:
                if (key := key_of(request.agent_id, "", folded(value))) != request.subject:
                    requests.filter(pk=request.pk).update(history_key=key)
                break


def locks_of(request: Any, case: dict[str, Any]) -> dict[str, bool]:
    def action(name: str) -> Any:
        return parse_json(request.version.entries.get(section="actions", name=name).body)

    parts = [action(case["decision"]["action"]), *(action(step["action"]) for step in case["steps"])]
    values, locks = case["entities"] | case["context"] | case["facts"], {}
    for field in (field for part in parts for field in part.get("exclusive") or ()):
        value = folded(values.get(field))
        for one in value if isinstance(value, list) else [value]:
            locks[f"{key_of(request.agent_id, None) if one is None else key_of(one)}:{field}"] = True
    # The lock on a customer's history is the only one that opens on an unknown outcome.
    if False in case["locks"].values():
        locks[f"{request.history_key or request.conversation_id}:"] = False
    return locks


def take_locks(apps: Any, editor: Any) -> None:
    requests, locks = (apps.get_model("rules_app", name) for name in ("Request", "Lock"))
    for request, case in cases_of(requests.objects.filter(status__in=OPEN)):
        if not case["locks"]:
            continue
        case["locks"] = locks_of(request, case)
        requests.objects.filter(pk=request.pk).update(encrypted=encrypt(case))
        # A sequence keeps its locks between its steps.
        if request.status in HOLDING or case["done"]:
            for name, outlasts in case["locks"].items():
                if outlasts or request.status != "unknown":
                    key, _, field = name.partition(":")
                    locks.objects.create(key=key, field=field, request=request, outlasts_unknown=outlasts)


def mark_reasons(apps: Any, editor: Any) -> None:
    """The latest reason for sending back each version that is still a draft."""
    comments = apps.get_model("rules_app", "Comment").objects
    reasons = comments.filter(version__status="draft", rule="", text__startswith="Sent back: ")
    latest = reasons.values("version").annotate(last=Max("pk")).values("last")
    comments.filter(pk__in=latest).update(outstanding=True)


def fill(apps: Any, editor: Any) -> None:
    for step in (fill_history_keys, take_locks, mark_reasons):
        step(apps, editor)


class Migration(migrations.Migration):
    dependencies = [("rules_app", "0006_one_kind_of_progress")]

    operations = [migrations.RunPython(fill)]
