from importlib import import_module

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


class Migration(migrations.Migration):
    dependencies = [("rules_app", "0008_looking_for_another_version")]

    operations = [replace_guard(Guard(VERSIONS, "UPDATE", MESSAGE, CHANGES), ON_UPDATE)]
