"""The next migration fills the new table of locks, from the requests that hold them."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rules_app", "0005_calls_that_a_canary_turns_away")]

    operations = [
        migrations.AddField("connection", "html_404", models.BooleanField(default=False)),
        migrations.RemoveIndex("request", "history_of_subject"),
        migrations.AddField("request", "history_key", models.CharField(blank=True, max_length=64)),
        migrations.AddIndex(
            "request",
            models.Index(
                condition=models.Q(("granted_at__isnull", False)),
                fields=["agent", "history_key", "granted_at"],
                name="history_of_subject",
            ),
        ),
        migrations.DeleteModel("Lock"),
        migrations.CreateModel(
            "Lock",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=64)),
                ("field", models.CharField(blank=True, max_length=100)),
                ("outlasts_unknown", models.BooleanField()),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="locks",
                        to="rules_app.request",
                    ),
                ),
            ],
        ),
    ]
