"""Works out each request's history key, and each open request's locks, from the values that it keeps."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from django.db import migrations
from django.db.models import F

from rules_app import engine
from rules_app.models import Entry
from rules_app.models.encryption import WrongKey, decrypt, encrypt
from rules_app.runtime.locks import history_key, locks_of, subject_key
from rules_app.storage import CATALOG_SECTIONS, assemble

HOLDING = ("checking", "granted", "unknown")
OPEN = ("awaiting_confirmation", "awaiting_approval", "ready", *HOLDING)


def cases_of(requests: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """A request that cannot be read can neither run nor be counted, and must not stop the upgrade."""
    requests, after = requests.select_related("agent").order_by("pk"), dict[str, Any]()
    while batch := list(requests.filter(**after)[:500]):
        for request in batch:
            with suppress(WrongKey):
                yield request, decrypt(request.sealed)
        after = {"pk__gt": batch[-1].pk}


def fill_history_keys(apps: Any, editor: Any) -> None:
    requests = apps.get_model("rules_app", "Request").objects.exclude(subject="")
    requests.update(history_key=F("subject"))
    for request, case in cases_of(requests):
        for value in (*case["context"].values(), *case["facts"].values()):
            if subject_key(request.agent, value) == request.subject:
                if (key := history_key(request.agent, value)) != request.subject:
                    requests.filter(pk=request.pk).update(history_key=key)
                break


def take_locks(apps: Any, editor: Any) -> None:
    requests, locks, entries = (apps.get_model("rules_app", name) for name in ("Request", "Lock", "Entry"))

    @cache
    def catalog_of(version: int) -> engine.Catalog:
        rows = entries.objects.filter(version=version, section__in=CATALOG_SECTIONS)
        return engine.build(assemble(Entry(**row) for row in rows.values("section", "name", "body"))).catalog

    for request, case in cases_of(requests.objects.filter(status__in=OPEN)):
        if not case["locks"]:
            continue
        catalog = catalog_of(request.version_id)
        action = catalog.actions[case["decision"]["action"]]
        values = case["entities"] | case["context"] | case["facts"]
        case["locks"] = locks_of(request.agent, request.conversation_id, catalog, action, values)
        requests.objects.filter(pk=request.pk).update(sealed=encrypt(case))
        # A sequence keeps its locks between its steps.
        if request.status in HOLDING or case["done"]:
            for name, outlasts in case["locks"].items():
                if outlasts or request.status != "unknown":
                    key, _, field = name.partition(":")
                    locks.objects.create(key=key, field=field, request=request, outlasts_unknown=outlasts)


class Migration(migrations.Migration):
    dependencies = [("rules_app", "0006_locks_across_agents")]

    operations = [migrations.RunPython(fill_history_keys), migrations.RunPython(take_locks)]
