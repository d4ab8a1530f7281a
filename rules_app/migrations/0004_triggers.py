"""A published version's note can lose a mention, and a grant looks for another version as for a pause."""

from importlib import import_module
from typing import Any

from django.db import migrations

from audit_app.guards import Guard, replace_guard

released = import_module("rules_app.migrations.0002_published_versions_are_immutable")
VERSIONS, MESSAGE = released.VERSIONS, released.MESSAGE

FIXED = "id agent_id number status base_id revision created_by created_at published_by published_at digest"
LOSES_A_MENTION = " AND ".join(
    [
        "NEW.note LIKE '%[erased]%'",
        *(f"COALESCE(NEW.{c} = OLD.{c}, NEW.{c} IS NULL AND OLD.{c} IS NULL)" for c in FIXED.split()),
    ]
)
CHANGES = f"OLD.status = 'published' OR {released.REPLACES_VERSION}"

# A later migration that rebuilds the table of versions installs this in place of the released one.
ON_UPDATE = Guard(VERSIONS, "UPDATE", MESSAGE, f"({CHANGES}) AND NOT ({LOSES_A_MENTION})")

# A statement sees the rows that had committed when it began. One in a function looks again, after the lock.
# Whoever changes which version decides takes that lock too, and so waits for the grants that have looked.
STATEMENTS = (
    "DROP FUNCTION rules_app_has_pauses",
    """
    CREATE FUNCTION rules_app_has_changed(
        lock integer, agent bigint, live bigint, trial bigint, part integer, observes boolean
    ) RETURNS boolean VOLATILE LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM pg_advisory_xact_lock_shared(lock, agent::integer);
        RETURN NOT EXISTS (
            SELECT 1 FROM rules_app_agent a LEFT JOIN rules_app_trial t ON t.id = a.canary_id
            WHERE a.id = agent AND coalesce(a.live_id, 0) = live
            AND coalesce(t.id, 0) = trial AND coalesce(t.share, 0) = part AND (a.observing OR NOT observes)
            AND NOT EXISTS (SELECT 1 FROM rules_app_pause WHERE agent_id = agent)
        );
    END $$
    """,
    f"""
    CREATE FUNCTION rules_app_wait_for_grants() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM pg_advisory_xact_lock({0x9A05E}, (to_jsonb(NEW) ->> TG_ARGV[0])::integer);
        RETURN NEW;
    END $$
    """,
    """
    CREATE TRIGGER wait_for_grants BEFORE UPDATE OF live_id, canary_id ON rules_app_agent
    FOR EACH ROW EXECUTE FUNCTION rules_app_wait_for_grants('id')
    """,
    """
    CREATE TRIGGER wait_for_grants BEFORE UPDATE OF share ON rules_app_trial
    FOR EACH ROW EXECUTE FUNCTION rules_app_wait_for_grants('agent_id')
    """,
)


def create(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        for statement in STATEMENTS:
            editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("rules_app", "0003_looking_for_pauses")]

    operations = [
        replace_guard(Guard(VERSIONS, "UPDATE", MESSAGE, CHANGES), ON_UPDATE),
        migrations.RunPython(create),
    ]
