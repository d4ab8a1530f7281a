"""Starting Django for a command, and migrating the database."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from . import loading

_ADVISORY_LOCK = 0x1A7E410C


def prepare(*, migrated: bool = True) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    with loading():
        django.setup()
    if migrated:
        with one_at_a_time():
            migrate()


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        from .known_keys import check_keys

        # A migration may rewrite encrypted or hashed data, and would destroy it under the wrong keys.
        if "console_knownkey" in connection.introspection.table_names():
            check_keys()
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Hold the setup lock, so that processes starting together on any machines do not set up twice."""
    with (settings.INTERLOCK_HOME / "setup.lock").open("w") as file:
        locks.lock(file, locks.LOCK_EX)
        if connection.vendor != "postgresql":
            yield
            return
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
