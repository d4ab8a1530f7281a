from django.db import migrations

from audit_app.guards import Guard, install_guards

VERSIONS, ENTRIES = "rules_app_version", "rules_app_entry"
MESSAGE = "a published version cannot change"


def published(where: str) -> str:
    return f"EXISTS (SELECT 1 FROM {VERSIONS} v WHERE v.status = 'published' AND ({where}))"


# SQLite's REPLACE deletes the row in its way without firing a delete trigger.
REPLACES_VERSION = published("v.id = NEW.id OR (v.agent_id = NEW.agent_id AND v.number = NEW.number)")
REPLACES_ENTRY = published(f"v.id = (SELECT e.version_id FROM {ENTRIES} e WHERE e.id = NEW.id)")
INTO_PUBLISHED = f"{published('v.id = NEW.version_id')} OR {REPLACES_ENTRY}"


class Migration(migrations.Migration):
    dependencies = [("rules_app", "0001_tables")]
    operations = [
        install_guards(
            Guard(VERSIONS, "INSERT", MESSAGE, REPLACES_VERSION),
            Guard(VERSIONS, "UPDATE", MESSAGE, f"OLD.status = 'published' OR {REPLACES_VERSION}"),
            Guard(VERSIONS, "DELETE", MESSAGE, "OLD.status = 'published'"),
            Guard(VERSIONS, "TRUNCATE", MESSAGE, published("TRUE")),
            Guard(ENTRIES, "INSERT", MESSAGE, INTO_PUBLISHED),
            Guard(ENTRIES, "UPDATE", MESSAGE, f"{published('v.id = OLD.version_id')} OR {INTO_PUBLISHED}"),
            Guard(ENTRIES, "DELETE", MESSAGE, published("v.id = OLD.version_id")),
            Guard(ENTRIES, "TRUNCATE", MESSAGE, published("TRUE")),
        )
    ]
