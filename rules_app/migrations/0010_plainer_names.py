"""New names in Python alone: no table or column changes."""

from django.db import migrations, models

REQUIRED = [
    "request",
    "run",
    "conversation",
    "original",
    "runstep",
    "scan",
    "scanitem",
    "scanfinding",
    "screenshot",
    "verdict",
    "browsercommand",
    "browsersecret",
]
OPTIONAL = ["storedreply", "browser", "erasure"]


class Migration(migrations.Migration):
    dependencies = [("rules_app", "0009_a_note_can_lose_a_mention")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Contest", "ScanComparison"),
                migrations.AlterModelTable("ScanComparison", "rules_app_contest"),
                migrations.AlterField(
                    "ScanComparison",
                    "scan",
                    models.ForeignKey("rules_app.Scan", models.CASCADE, related_name="comparisons"),
                ),
                migrations.RenameModel("Errand", "BrowserCommand"),
                migrations.AlterModelTable("BrowserCommand", "rules_app_errand"),
                migrations.AlterField(
                    "BrowserCommand",
                    "browser",
                    models.ForeignKey("rules_app.Browser", models.CASCADE, related_name="commands"),
                ),
                *(migrations.RenameField(model, "sealed", "encrypted") for model in REQUIRED + OPTIONAL),
                *(
                    migrations.AlterField(
                        model, "encrypted", models.TextField(blank=model in OPTIONAL, db_column="sealed")
                    )
                    for model in REQUIRED + OPTIONAL
                ),
            ]
        )
    ]
