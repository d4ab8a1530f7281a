from typing import Any

from django.db import migrations, models

from audit_app.guards import AfterInsert, Guard, ReplaceGuard, install_guards, remove_guards
from audit_app.recording import mac_of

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


def adopt_earlier_events(apps: Any, editor: Any) -> None:
    events, last = apps.get_model("audit_app", "Event").objects.defer("content").order_by("pk"), -(2**63)
    with editor.connection.cursor() as cursor:
        while page := list(events.filter(pk__gt=last)[:2000]):
            macs, last = [(mac_of(event), event.pk) for event in page], page[-1].pk
            cursor.executemany(f"UPDATE {EVENTS} SET mac = %s WHERE id = %s", macs)
        cursor.execute(f"{QUEUE} SELECT id, request_id FROM {EVENTS}")


class Migration(migrations.Migration):
    dependencies = [
        ("audit_app", "0006_search_index"),
    ]

    operations = [
        remove_guards(*(Guard(EVENTS, change, MESSAGE) for change in CHANGES)),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("number", models.BigAutoField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("size", models.PositiveIntegerField()),
                ("root", models.CharField(max_length=64)),
                ("previous", models.CharField(max_length=64)),
                ("signature", models.CharField(max_length=128)),
            ],
        ),
        migrations.CreateModel(
            name="Leaf",
            fields=[
                ("event_id", models.BigAutoField(primary_key=True, serialize=False)),
                ("batch", models.BigIntegerField(db_index=True)),
                ("request_id", models.UUIDField(db_index=True, null=True)),
                ("hash", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Unsealed",
            fields=[
                ("event_id", models.BigAutoField(primary_key=True, serialize=False)),
                ("request_id", models.UUIDField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("actor", models.TextField()),
                ("asked_at", models.DateTimeField()),
                ("checkpoint", models.TextField(blank=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("events", models.PositiveBigIntegerField(default=0)),
                ("batches", models.PositiveBigIntegerField(default=0)),
                ("waiting", models.PositiveBigIntegerField(default=0)),
                ("problems", models.PositiveBigIntegerField(null=True)),
                ("found", models.TextField(default="[]")),
                ("head", models.TextField(blank=True)),
            ],
        ),
        migrations.AddField(
            model_name="event",
            name="mac",
            field=models.CharField(db_default="", default="", max_length=32),
        ),
        migrations.RunPython(adopt_earlier_events, migrations.RunPython.noop),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["at", "mac"], name="events_by_time"),
        ),
        install_guards(*ON_EVENTS, *ON_SEALS),
    ]
