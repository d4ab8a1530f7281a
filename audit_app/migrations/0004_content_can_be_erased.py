from django.db import migrations

from audit_app.guards import Guard, install_guards, remove_guards

TABLE = "audit_app_event"
MESSAGE = "the record is append-only"

KEPT = ("id", "at", "kind", "agent", "digest")
ERASES = " AND ".join(
    [
        "OLD.salt <> '' AND OLD.kind <> 'erasure' AND NEW.salt = ''",
        f"EXISTS (SELECT 1 FROM {TABLE} e WHERE e.kind = 'erasure' AND e.id = CAST(TRIM(NEW.content, '{{\"erasd:}}') AS BIGINT) AND NEW.content = '{{\"erased\":' || e.id || '}}')",
        *(f"NEW.{column} = OLD.{column}" for column in KEPT),
        *(
            f"COALESCE(NEW.{c} = OLD.{c}, NEW.{c} IS NULL AND OLD.{c} IS NULL)"
            for c in ("version", "request_id")
        ),
    ]
)


class Migration(migrations.Migration):
    dependencies = [("audit_app", "0003_erasure_and_selections")]
    operations = [
        remove_guards(Guard(TABLE, "UPDATE", MESSAGE)),
        install_guards(Guard(TABLE, "UPDATE", MESSAGE, f"NOT ({ERASES})")),
    ]
