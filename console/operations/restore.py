"""Filling an empty database from a backup, which an earlier release may have made."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from more_itertools import chunked

from audit_app.guards import lifting_and_restoring
from audit_app.recording.events import record_change
from rules_app.authoring.rollout.pauses import pause
from rules_app.errors import Refused
from rules_app.models import Agent

from .archive import Archive, Unreadable

_BATCH = 200
_TELLING = ("console_user", "rules_app_agent", "audit_app_event")


def is_in_use() -> bool:
    with connection.cursor() as cursor:
        for table in set(_TELLING) & set(connection.introspection.table_names(cursor)):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def load_tables(archive: Archive) -> None:
    """At the schema that the backup had, all or nothing. Migrating onwards is left to the caller."""
    executor, targets = MigrationExecutor(connection), list(archive.manifest.migrations.items())
    if not set(targets) <= executor.loader.graph.nodes.keys():
        raise Unreadable("a later release made it; restore it with that one")
    plan = executor.migration_plan(targets)
    if any(backwards for _, backwards in plan):
        raise Refused("This database has a newer schema than the backup. Restore into a newly created one.")
    executor.migrate(targets, plan)
    then = executor.loader.project_state(targets).apps
    models = [then.get_model(label) for label in archive.manifest.tables]
    with transaction.atomic(), _without_triggers():
        # Any command that looked at the empty database left its own.
        then.get_model("console.KnownKey").objects.all().delete()
        for model in models:
            try:
                _load_table(archive, model)
            except (DataError, IntegrityError) as error:
                raise Refused(f"This database cannot take a row of {model._meta.label}: {error}") from None
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)


@transaction.atomic
def take_into_use(*, actor: str, made_at: str) -> int:
    """What waited then may have run since, so every live agent is paused. Gives their number."""
    record_change(actor=actor, summary=f"Restored the backup of {made_at}")
    live = list(Agent.objects.exclude(live=None))
    for agent in live:
        if not agent.pauses.filter(action="").exists():
            pause(agent=agent, actor=actor, reason="Restored from a backup")
    return len(live)


def _load_table(archive: Archive, model: Any) -> None:
    table = archive.manifest.tables[model._meta.label]
    fields = [model._meta.get_field(column) for column in table["columns"]]
    for field in fields:
        field.auto_now_add = field.auto_now = False
    rows, count = archive.rows(model._meta.label), 0
    for batch in chunked(rows, _BATCH):
        values = (
            {f.attname: f.to_python(value) for f, value in zip(fields, row, strict=True)} for row in batch
        )
        count += len(model._base_manager.bulk_create([model(**one) for one in values]))
    if count != table["rows"]:
        raise Unreadable(f"it has {count:,} of the {table['rows']:,} rows of {model._meta.label}")


@contextmanager
def _without_triggers() -> Iterator[None]:
    """They would refuse a published version's rows, and queue sealed events for sealing again."""
    off, on = lifting_and_restoring()
    if connection.vendor == "postgresql":
        on.insert(0, "SET CONSTRAINTS ALL IMMEDIATE")
    with connection.cursor() as cursor:
        for statement in off:
            cursor.execute(statement)
        yield
        for statement in on:
            cursor.execute(statement)
