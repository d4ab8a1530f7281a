"""Writing a consistent snapshot of every table, in a form that restores into SQLite or PostgreSQL."""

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
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from .archive import FORMAT, MANIFEST, Manifest

# Sessions and sign-in attempts are left out.
APPS = ("console", "rules_app", "audit_app")


def write_backup(path: Path) -> Manifest:
    """Write a backup atomically, readable only by its owner. Raises `OSError` if it cannot be written."""
    leaves = dict(MigrationLoader(None).graph.leaf_nodes())
    keys = [str(key) for key in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)]
    manifest = Manifest(FORMAT, timezone.now().isoformat(), keys, {app: leaves[app] for app in APPS}, {})
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file, _snapshot():
            for model in (
                model
                for app in APPS
                for model in apps.get_app_config(app).get_models(include_auto_created=True)
            ):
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
