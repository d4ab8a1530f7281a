import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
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
            name="Incident",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent", models.CharField(db_index=True, max_length=50)),
                ("title", models.TextField()),
                ("opened_by", models.CharField(max_length=150)),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("understanding", "The understanding"),
                            ("state", "The state"),
                            ("rule", "The rule"),
                            ("execution", "The execution"),
                        ],
                        max_length=20,
                    ),
                ),
                ("cause_words", models.TextField(blank=True)),
                ("mended_in", models.PositiveIntegerField(null=True)),
                ("revision", models.PositiveIntegerField(default=0)),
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
            name="Selection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent", models.CharField(max_length=50)),
                ("title", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "agent",
                        "span",
                        "facet",
                        "start",
                        "value",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("agent", models.CharField(max_length=50)),
                ("span", models.IntegerField()),
                ("facet", models.CharField(max_length=20)),
                ("start", models.BigIntegerField()),
                ("value", models.TextField()),
                ("requests", models.BigIntegerField()),
                ("total", models.BigIntegerField()),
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
                            ("approval", "Approval"),
                            ("erasure", "Erasure"),
                            ("run", "Run"),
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
                ("mac", models.CharField(max_length=32)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("kind", "change")),
                        fields=["agent", "-id"],
                        name="changes_by_agent",
                    ),
                    models.Index(fields=["at", "mac"], name="events_by_time"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Gathered",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "incident",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gathered",
                        to="audit_app.incident",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.CharField(max_length=150)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField()),
                (
                    "incident",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notes",
                        to="audit_app.incident",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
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
                ("customer", models.TextField(blank=True)),
                ("trial", models.PositiveBigIntegerField(null=True)),
                ("erased", models.BooleanField(default=False)),
                ("level", models.TextField(blank=True, default="")),
                ("effect", models.BooleanField(default=False)),
                ("amounts", models.TextField(blank=True, default="")),
                ("largest", models.FloatField(null=True)),
                ("flags", models.PositiveIntegerField(default=0)),
                ("milliseconds", models.PositiveBigIntegerField(null=True)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("stale", models.BooleanField(default=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("counted", models.TextField(blank=True, default="")),
            ],
            options={
                "indexes": [
                    models.Index(fields=["-at"], name="requests_by_time"),
                    models.Index(fields=["agent", "-at"], name="requests_by_agent"),
                    models.Index(
                        condition=models.Q(("trial__isnull", False)),
                        fields=["trial", "version", "-at"],
                        name="requests_by_trial",
                    ),
                    models.Index(fields=["agent", "rule", "-at"], name="requests_by_rule"),
                    models.Index(fields=["agent", "version", "-at"], name="requests_by_version"),
                    models.Index(fields=["status", "-at"], name="requests_by_status"),
                    models.Index(
                        condition=models.Q(("flags__gte", 8)),
                        fields=["-at", "flags"],
                        name="requests_flagged",
                    ),
                    models.Index(condition=models.Q(("stale", True)), fields=["-at"], name="requests_stale"),
                ],
            },
        ),
        migrations.AddField(
            model_name="incident",
            name="requests",
            field=models.ManyToManyField(
                related_name="incidents", through="audit_app.Gathered", to="audit_app.requestsummary"
            ),
        ),
        migrations.AddField(
            model_name="gathered",
            name="request",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="audit_app.requestsummary",
            ),
        ),
        migrations.CreateModel(
            name="Selected",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="selected",
                        to="audit_app.requestsummary",
                    ),
                ),
                (
                    "selection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="audit_app.selection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Term",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "key",
                        "kind",
                        "request",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("key", models.BigIntegerField()),
                ("kind", models.SmallIntegerField(choices=[(0, "Plain"), (1, "Masked"), (2, "Approver")])),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="terms",
                        to="audit_app.requestsummary",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="gathered",
            constraint=models.UniqueConstraint(fields=("incident", "request"), name="gathered_once"),
        ),
        migrations.AddConstraint(
            model_name="selected",
            constraint=models.UniqueConstraint(fields=("selection", "request"), name="selected_once"),
        ),
    ]
