"""Backtests, evaluations, scans, comparisons and erasures get the columns of `Progress`.

Only comparisons stored when they ended. The others' `ended_at` stays null.
"""

from importlib import import_module
from typing import Any

from django.db import migrations, models
from django.db.models import Count, F, Q

progress = import_module("rules_app.migrations.0005_more_tables").progress

RENAMED = {
    "backtest": {"stopped": "note"},
    "evaluation": {"created_by": "started_by", "created_at": "started_at", "stopped": "note"},
    "scan": {"created_at": "started_at", "scored": "done"},
    "erasure": {"actor": "started_by"},
}
ADDED = {
    "backtest": ["status", "started_at", "ended_at"],
    "evaluation": ["status", "done", "total", "ended_at"],
    "scan": ["ended_at"],
    "scancomparison": ["status", "done", "total"],
    "erasure": ["done", "total", "ended_at", "note"],
}
ALTERED = {
    "backtest": ["started_by"],
    "evaluation": ["started_by", "started_at"],
    "scan": ["status", "done", "total", "started_by"],
    "scancomparison": ["started_by"],
    "erasure": ["status", "started_by"],
}


def translate(apps: Any, editor: Any) -> None:
    backtests, evaluations, scans, comparisons, erasures = (
        apps.get_model("rules_app", name).objects
        for name in ("Backtest", "Evaluation", "Scan", "ScanComparison", "Erasure")
    )
    backtests.update(started_at=F("until"))
    backtests.filter(finished=True).update(status="done")

    counted = evaluations.annotate(
        measured=Count("messages", filter=Q(messages__done=True)), given=Count("messages")
    )
    for pk, done, total in list(counted.values_list("pk", "measured", "given")):
        evaluations.filter(pk=pk).update(
            done=done, total=total, status="done" if done == total else "running"
        )

    for pk, rounds in list(comparisons.values_list("pk", "rounds")):
        comparisons.filter(pk=pk).update(done=sum("figures" in one for one in rounds), total=2 * F("times"))
    comparisons.exclude(ended_at=None).update(status="done")

    # These three told a cancellation from a failure only by the words of the note.
    for rows in (backtests, evaluations, comparisons):
        rows.exclude(note="").update(status="failed")
        rows.filter(note__endswith=" cancelled it.").update(status="cancelled")

    # A running scan is extracting if it has a digest, and scoring if not.
    scans.filter(status__in=["scoring", "extracting"]).update(status="running")
    scans.filter(status="stopped").update(status="failed")

    erasures.filter(status__in=["erasing", "waiting", "done"]).update(confirmed=True)
    erasures.filter(status__in=["looking", "erasing"]).update(status="running")
    erasures.filter(status="found").update(status="waiting")
    for pk, report in list(erasures.values_list("pk", "report")):
        done, total = report.pop("done", 0), report.pop("total", 0)
        erasures.filter(pk=pk).update(done=done, total=total or None, report=report)

    # PostgreSQL will not alter a table while checks of its foreign keys are still deferred.
    if editor.connection.vendor == "postgresql":
        editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("rules_app", "0005_more_tables")]

    operations = [
        migrations.RemoveIndex("scan", "scans_by_time"),
        *(migrations.RenameField(model, *names) for model in RENAMED for names in RENAMED[model].items()),
        *(migrations.AddField(model, name, progress()[name]) for model in ADDED for name in ADDED[model]),
        *(
            migrations.AlterField(model, name, progress()[name])
            for model in ALTERED
            for name in ALTERED[model]
        ),
        migrations.AddField("erasure", "confirmed", models.BooleanField(default=False)),
        migrations.AddIndex("scan", models.Index(fields=["agent", "started_at"], name="scans_by_time")),
        migrations.RunPython(translate),
        migrations.RemoveField("backtest", "finished"),
    ]
