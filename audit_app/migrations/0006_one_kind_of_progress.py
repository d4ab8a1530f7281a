"""Verifications get the columns of `Progress`. Their guards are lifted while the table changes."""

from typing import Any

from django.db import migrations, models
from django.utils import timezone

from audit_app.guards import Guard, ReplaceGuard, install_guards

TABLE, MESSAGE = "audit_app_verification", "the record is append-only"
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
    dependencies = [("audit_app", "0005_events_can_be_redacted")]

    operations = [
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
