"""Events can be redacted, verifications get the columns of `Progress`, and searches can be saved."""

from importlib import import_module
from typing import Any

from django.db import migrations, models
from django.utils import timezone

from audit_app.guards import Guard, ReplaceGuard, install_guards, replace_guard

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

TABLE, MESSAGE = released.VERIFICATIONS, released.MESSAGE
STATUSES = [(name, name.title()) for name in ("waiting", "running", "done", "failed", "cancelled")]


def guards(ended: str) -> tuple[Guard, ...]:
    return (
        Guard(TABLE, "UPDATE", MESSAGE, f"OLD.{ended} IS NOT NULL OR NEW.id <> OLD.id"),
        Guard(TABLE, "DELETE", MESSAGE),
        Guard(TABLE, "TRUNCATE", MESSAGE),
        ReplaceGuard.on(TABLE, "id", MESSAGE),
    )


def lift_guards(apps: object, editor: Any) -> None:
    for guard in guards("finished_at"):
        guard.remove(editor)


def mark_done(apps: Any, editor: object) -> None:
    apps.get_model("audit_app", "Verification").objects.exclude(ended_at=None).update(status="done")


class Migration(migrations.Migration):
    dependencies = [("audit_app", "0002_the_record_is_append_only")]

    operations = [
        replace_guard(released.ON_EVENTS[0], ON_UPDATE),
        migrations.AddField("requestsummary", "currency", models.TextField(blank=True, default="")),
        migrations.AddField(
            "requestsummary", "observed", models.CharField(blank=True, default="", max_length=20)
        ),
        migrations.AddIndex(
            "requestsummary",
            models.Index(
                condition=models.Q(("observed", ""), _negated=True),
                fields=["agent", "-at"],
                name="requests_observed",
            ),
        ),
        migrations.AddField("incident", "caused_in", models.PositiveIntegerField(null=True)),
        migrations.CreateModel(
            name="SavedSearch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("owner", models.CharField(max_length=150)),
                ("name", models.TextField()),
                ("agent", models.CharField(blank=True, max_length=50)),
                ("filters", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("owner", "name"), name="one_search_per_name")
                ],
            },
        ),
        migrations.RunPython(lift_guards),
        migrations.RenameField("verification", "actor", "started_by"),
        migrations.RenameField("verification", "asked_at", "started_at"),
        migrations.RenameField("verification", "finished_at", "ended_at"),
        migrations.AlterField("verification", "started_at", models.DateTimeField(default=timezone.now)),
        migrations.AddField(
            "verification", "status", models.CharField(max_length=20, choices=STATUSES, default="running")
        ),
        migrations.AddField("verification", "done", models.PositiveBigIntegerField(default=0)),
        migrations.AddField("verification", "total", models.PositiveBigIntegerField(null=True)),
        migrations.AddField("verification", "note", models.TextField(blank=True)),
        migrations.RunPython(mark_done),
        install_guards(*guards("ended_at")),
    ]
