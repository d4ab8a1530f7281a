"""Backing up every table from one snapshot, and restoring a backup into an empty database.

A backup from either SQLite or PostgreSQL, and from any earlier release, restores into both.
"""

import json
import os
import tempfile
import zipfile
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from more_itertools import chunked

from audit_app.guards import lifting_and_restoring
from audit_app.recording.events import record_change
from rules_app.authoring.rollout.pauses import pause
from rules_app.errors import Refused
from rules_app.models import Agent

from .archive import FORMAT, MANIFEST, Archive, Manifest, Unreadable

_BATCH = 200
_TABLES_THAT_SHOW_USE = ("console_user", "rules_app_agent", "audit_app_event")
# Sessions and sign-in attempts are left out.
APPS = ("console", "rules_app", "audit_app")


def write_backup(path: Path) -> Manifest:
    """Write a backup atomically, readable only by its owner. Raises `OSError` if it cannot be written."""
    leaves = dict(MigrationLoader(None).graph.leaf_nodes())
    keys = [str(key) for key in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)]
    manifest = Manifest(FORMAT, timezone.now().isoformat(), keys, {app: leaves[app] for app in APPS}, {})
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file, _snapshot():
            for app in APPS:
                for model in apps.get_app_config(app).get_models(include_auto_created=True):
                    manifest.tables[model._meta.label] = _write_table(file, model)
            file.writestr(MANIFEST, json.dumps(asdict(manifest), indent=1))
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, path)
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read from one snapshot without blocking writers. On SQLite, `atomic` would take the write lock."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
            return
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(file: zipfile.ZipFile, model: Any) -> dict[str, Any]:
    columns, count = [field.attname for field in model._meta.concrete_fields], 0
    with file.open(f"{model._meta.label}.jsonl", "w", force_zip64=True) as member:
        for row in model._base_manager.order_by().values_list(*columns).iterator(chunk_size=200):
            member.write(json.dumps(row, default=_as_text).encode() + b"\n")
            count += 1
    return {"columns": columns, "rows": count}


def _as_text(value: object) -> str:
    """Encode a value as its field's `to_python` reads it. Django's own encoder would drop microseconds."""
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


def is_in_use() -> bool:
    with connection.cursor() as cursor:
        for table in set(_TABLES_THAT_SHOW_USE) & set(connection.introspection.table_names(cursor)):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def load_tables(archive: Archive) -> None:
    """Load every table at the backup's schema, in one transaction. The caller applies later migrations."""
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
    """Record the restore. Pause and count the live agents, as their waiting requests may have run since."""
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
