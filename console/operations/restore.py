"""Restoring a backup, possibly from an earlier release, into an empty database."""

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
_TABLES_THAT_SHOW_USE = ("console_user", "rules_app_agent", "audit_app_event")


def is_in_use() -> bool:
    with connection.cursor() as cursor:
        for table in set(_TABLES_THAT_SHOW_USE) & set(connection.introspection.table_names(cursor)):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def load_tables(archive: Archive) -> None:
    """Load every table at the backup's schema, in one transaction.

    The caller then applies later migrations.
    """
    executor, targets = MigrationExecutor(connection), list(archive.manifest.migrations.items())
    if not set(targets) <= executor.loader.graph.nodes.keys():
        raise Unreadable("a later release made it; restore it with that one")
    plan = executor.migration_plan(targets)
    if any(backwards for _, backwards in plan):
        raise Refused("This database has a newer schema than the backup. Restore into a newly created one.")
    executor.migrate(targets, plan)
    old_apps = executor.loader.project_state(targets).apps
    models = [old_apps.get_model(label) for label in archive.manifest.tables]
    with transaction.atomic(), _without_triggers():
        # Any earlier command that opened the empty database has registered its own key.
        old_apps.get_model("console.KnownKey").objects.all().delete()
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
    """Record the restore, pause every live agent and return how many there are.

    Requests that were waiting in the backup may have run since.
    """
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
        count += len(model._base_manager.bulk_create([model(**columns) for columns in values]))
    if count != table["rows"]:
        raise Unreadable(f"it has {count:,} of the {table['rows']:,} rows of {model._meta.label}")


@contextmanager
def _without_triggers() -> Iterator[None]:
    """Disable the triggers, which would refuse a published version's rows and queue sealed events again."""
    off, on = lifting_and_restoring()
    if connection.vendor == "postgresql":
        on.insert(0, "SET CONSTRAINTS ALL IMMEDIATE")
    with connection.cursor() as cursor:
        for statement in off:
            cursor.execute(statement)
        yield
        for statement in on:
            cursor.execute(statement)
