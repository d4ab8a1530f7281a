from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("decision", "Decision"),
                            ("confirmation", "Confirmation"),
                            ("release", "Release"),
                            ("attempt", "Attempt"),
                            ("execution", "Execution"),
                            ("reply", "Reply"),
                            ("expiry", "Expiry"),
                            ("change", "Change"),
                        ],
                        max_length=20,
                    ),
                ),
                ("agent", models.CharField(blank=True, max_length=50)),
                ("version", models.PositiveIntegerField(null=True)),
                ("request_id", models.UUIDField(db_index=True, null=True)),
                ("content", models.TextField()),
                ("salt", models.CharField(max_length=32)),
                ("digest", models.CharField(max_length=64)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("kind", "change")),
                        fields=["agent", "-id"],
                        name="changes_by_agent",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="RequestSummary",
            fields=[
                ("request_id", models.UUIDField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("agent", models.CharField(max_length=50)),
                ("version", models.PositiveIntegerField()),
                ("conversation", models.TextField()),
                ("intent", models.TextField(blank=True)),
                ("rule", models.CharField(blank=True, max_length=100)),
                ("action", models.TextField(blank=True)),
                ("outcome", models.CharField(max_length=20)),
                ("reason", models.CharField(max_length=20)),
                ("status", models.CharField(max_length=30)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["-at"], name="requests_by_time"),
                    models.Index(fields=["agent", "-at"], name="requests_by_agent"),
                ],
            },
        ),
    ]
