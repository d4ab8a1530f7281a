from importlib import import_module

from django.db import migrations

from audit_app.guards import Guard, replace_guard

released = import_module("audit_app.migrations.0002_the_record_is_append_only")
EVENTS, LISTED = released.EVENTS, released.LISTED

HAS_DIGESTS = "e.content LIKE '%,\"digests\":{%'"
NAMED_IN_CONTENT = (
    "e.id = CAST(TRIM(NEW.content, '{\"erasd:}') AS BIGINT) AND NEW.content = '{\"erased\":' || e.id || '}'"
)
ERASES = f"EXISTS (SELECT 1 FROM {EVENTS} e WHERE e.kind = 'erasure' AND {NAMED_IN_CONTENT} AND NOT {HAS_DIGESTS} AND ({LISTED}))"

# A redacted event's salt ends in a slash and the id of its erasure, which can be used only once.
EARLIER = "CASE WHEN SUBSTR(OLD.salt, 21, 1) = '/' THEN CAST(SUBSTR(OLD.salt, 22) AS BIGINT) ELSE 0 END"
REDACTS = f"EXISTS (SELECT 1 FROM {EVENTS} e WHERE e.kind = 'erasure' AND e.id = CAST(SUBSTR(NEW.salt, 22) AS BIGINT) AND e.id > {EARLIER} AND {HAS_DIGESTS} AND ({LISTED}))"

ALLOWED = " AND ".join(
    [
        "OLD.salt <> '' AND OLD.kind <> 'erasure'",
        f"CASE WHEN NEW.salt = '' THEN {ERASES} WHEN SUBSTR(NEW.salt, 21, 1) = '/' THEN {REDACTS} ELSE FALSE END",
        *(f"NEW.{column} = OLD.{column}" for column in ("id", "at", "kind", "agent", "digest", "mac")),
        *(
            f"COALESCE(NEW.{c} = OLD.{c}, NEW.{c} IS NULL AND OLD.{c} IS NULL)"
            for c in ("version", "request_id")
        ),
    ]
)

# A later migration that rebuilds the table of events installs this in place of the first of `ON_EVENTS`.
ON_UPDATE = Guard(EVENTS, "UPDATE", released.MESSAGE, f"NOT COALESCE(({ALLOWED}), FALSE)")


class Migration(migrations.Migration):
    dependencies = [("audit_app", "0004_currencies")]

    operations = [replace_guard(released.ON_EVENTS[0], ON_UPDATE)]
