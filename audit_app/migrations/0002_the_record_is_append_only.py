from django.db import migrations

from audit_app.guards import AfterInsert, Guard, ReplaceGuard, install_guards

EVENTS, UNSEALED, BATCHES, LEAVES, VERIFICATIONS = (
    f"audit_app_{name}" for name in ("event", "unsealed", "batch", "leaf", "verification")
)
MESSAGE = "the record is append-only"
CHANGES = ("UPDATE", "DELETE", "TRUNCATE")

LISTED = " OR ".join(f"e.content LIKE '%{a}' || OLD.id || '{b}%'" for a, b in (",,", "[,", ",]", "[]"))
ERASES = " AND ".join(
    [
        "OLD.salt <> '' AND OLD.kind <> 'erasure' AND NEW.salt = ''",
        f"EXISTS (SELECT 1 FROM {EVENTS} e WHERE e.kind = 'erasure' AND e.id = CAST(TRIM(NEW.content, '{{\"erasd:}}') AS BIGINT) AND NEW.content = '{{\"erased\":' || e.id || '}}' AND ({LISTED}))",
        *(f"NEW.{column} = OLD.{column}" for column in ("id", "at", "kind", "agent", "digest", "mac")),
        *(
            f"COALESCE(NEW.{c} = OLD.{c}, NEW.{c} IS NULL AND OLD.{c} IS NULL)"
            for c in ("version", "request_id")
        ),
    ]
)
QUEUE = f"INSERT INTO {UNSEALED} (event_id, request_id)"

# A later migration that rebuilds the table of events must remove these and install them again.
ON_EVENTS = (
    Guard(EVENTS, "UPDATE", MESSAGE, f"NOT COALESCE({ERASES}, FALSE)"),
    Guard(EVENTS, "DELETE", MESSAGE),
    Guard(EVENTS, "TRUNCATE", MESSAGE),
    ReplaceGuard.on(EVENTS, "id", MESSAGE),
    AfterInsert(f"{EVENTS}_waits", EVENTS, f"{QUEUE} VALUES (NEW.id, NEW.request_id) ON CONFLICT DO NOTHING"),
)
ON_SEALS = (
    *(Guard(table, change, MESSAGE) for table in (BATCHES, LEAVES) for change in CHANGES),
    ReplaceGuard.on(BATCHES, "number", MESSAGE),
    ReplaceGuard.on(LEAVES, "event_id", MESSAGE),
    Guard(UNSEALED, "UPDATE", MESSAGE),
    Guard(
        UNSEALED, "DELETE", MESSAGE, f"NOT EXISTS (SELECT 1 FROM {LEAVES} l WHERE l.event_id = OLD.event_id)"
    ),
    Guard(UNSEALED, "TRUNCATE", MESSAGE),
    Guard(VERIFICATIONS, "UPDATE", MESSAGE, "OLD.finished_at IS NOT NULL OR NEW.id <> OLD.id"),
    Guard(VERIFICATIONS, "DELETE", MESSAGE),
    Guard(VERIFICATIONS, "TRUNCATE", MESSAGE),
    ReplaceGuard.on(VERIFICATIONS, "id", MESSAGE),
)


class Migration(migrations.Migration):
    dependencies = [("audit_app", "0001_tables")]

    operations = [install_guards(*ON_EVENTS, *ON_SEALS)]
