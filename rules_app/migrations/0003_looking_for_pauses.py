from typing import Any

from django.db import migrations

# A statement sees the rows that had committed when it began. One in a function looks again, after the lock.
HAS_PAUSES = """
CREATE FUNCTION rules_app_has_pauses(lock integer, agent bigint) RETURNS boolean VOLATILE LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(lock, agent::integer);
    RETURN EXISTS (SELECT 1 FROM rules_app_pause WHERE agent_id = agent);
END $$
"""


def create(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute(HAS_PAUSES)


def drop(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("DROP FUNCTION rules_app_has_pauses")


class Migration(migrations.Migration):
    dependencies = [("rules_app", "0002_published_versions_are_immutable")]

    operations = [migrations.RunPython(create, drop)]
