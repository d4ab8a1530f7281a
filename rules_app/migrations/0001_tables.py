import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("audit_app", "0001_tables"),
        ("console", "0001_tables"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Request",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("replied", "Replied"),
                            ("asked", "Asked"),
                            ("dry_run", "Dry Run"),
                            ("awaiting_confirmation", "Awaiting Confirmation"),
                            ("awaiting_approval", "Awaiting Approval"),
                            ("ready", "Ready"),
                            ("checking", "Checking"),
                            ("granted", "Granted"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                            ("declined", "Declined"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("stale", "Stale"),
                        ],
                        max_length=30,
                    ),
                ),
                ("subject", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("granted_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("sealed", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True)),
                ("name", models.CharField(max_length=100)),
                ("shadow_days", models.PositiveSmallIntegerField(default=0)),
                ("approvals_needed", models.PositiveSmallIntegerField(default=1)),
                ("confirmation_minutes", models.PositiveIntegerField(default=30)),
                ("approval_minutes", models.PositiveIntegerField(default=4320)),
                ("grant_minutes", models.PositiveIntegerField(default=10)),
                (
                    "takes_requests",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "Nobody"),
                            ("members", "People with a role on this agent"),
                            ("everyone", "Everyone who can sign in"),
                        ],
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Backtest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("behaviour", models.CharField(max_length=64)),
                ("since", models.DateTimeField(null=True)),
                ("until", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_by", models.CharField(max_length=150)),
                ("total", models.PositiveBigIntegerField(null=True)),
                ("done", models.PositiveBigIntegerField(default=0)),
                ("reached", models.UUIDField(null=True)),
                ("reached_at", models.DateTimeField(null=True)),
                ("finished", models.BooleanField(default=False)),
                ("stopped", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("driven", models.BooleanField(default=True)),
                ("started_by", models.CharField(max_length=200)),
                ("in_console", models.BooleanField(default=False)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("active_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("finished", "It finished."),
                            ("stopped", "It was stopped."),
                            ("handed_off", "A rule handed it to staff."),
                            ("step_limit", "It used all its steps."),
                            ("token_limit", "It used all its tokens."),
                            ("time_limit", "It ran out of time."),
                            ("repeat_limit", "It kept proposing the same action."),
                            ("failed", "It could not go on."),
                        ],
                        max_length=20,
                    ),
                ),
                ("max_steps", models.PositiveIntegerField()),
                ("max_tokens", models.PositiveIntegerField()),
                ("max_seconds", models.PositiveIntegerField()),
                ("max_repeats", models.PositiveIntegerField()),
                ("steps_taken", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(default=0)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("reasoning_tokens", models.PositiveBigIntegerField(default=0)),
                ("model_requests", models.PositiveIntegerField(default=0)),
                ("tool_calls", models.PositiveIntegerField(default=0)),
                ("rate_limit_waits", models.PositiveIntegerField(default=0)),
                ("seconds_rate_limited", models.FloatField(default=0)),
                ("sealed", models.TextField()),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="rules_app.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chore",
            fields=[
                ("kind", models.CharField(max_length=50, primary_key=True, serialize=False)),
                ("due_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("request_id", models.UUIDField()),
                ("day", models.DateField()),
                ("result", models.CharField(max_length=10)),
                ("change", models.TextField(blank=True)),
                ("right", models.BooleanField(null=True)),
                ("marked_by", models.CharField(blank=True, max_length=150)),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("turns", models.PositiveIntegerField(default=0)),
                ("last_intent", models.TextField(blank=True)),
                ("stage", models.TextField(blank=True)),
                ("sealed", models.TextField()),
                ("handed_off_at", models.DateTimeField(null=True)),
                ("handed_off_by", models.UUIDField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rules_app.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Courier",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("busy_until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Example",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("request_id", models.UUIDField(unique=True)),
                ("subject", models.CharField(blank=True, db_index=True, max_length=64)),
                ("rule", models.CharField(blank=True, max_length=100)),
                ("action", models.CharField(max_length=100)),
                ("text", models.TextField(blank=True)),
                ("facts", models.TextField()),
                (
                    "answer",
                    models.CharField(choices=[("approve", "Approve"), ("reject", "Reject")], max_length=10),
                ),
                ("explanation", models.TextField(blank=True)),
                ("decided_by", models.CharField(max_length=150)),
                ("decided_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("waited_seconds", models.FloatField(default=0)),
                (
                    "advised",
                    models.CharField(
                        blank=True, choices=[("approve", "Approve"), ("reject", "Reject")], max_length=10
                    ),
                ),
                ("saw_advice", models.BooleanField(default=False)),
                (
                    "path",
                    models.CharField(
                        choices=[
                            ("unadvised", "No recommendation"),
                            ("accepted", "Agreed"),
                            ("reworded", "Explanation corrected"),
                            ("overruled", "Answer corrected"),
                        ],
                        default="unadvised",
                        max_length=10,
                    ),
                ),
                ("reflected", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True)),
                ("edited_by", models.CharField(blank=True, max_length=150)),
                ("edited_at", models.DateTimeField(null=True)),
                ("retired_by", models.CharField(blank=True, max_length=150)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rules_app.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rulebook", models.TextField()),
                ("provider", models.CharField(blank=True, max_length=100)),
                ("created_by", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("stopped", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=50)),
                ("subject", models.CharField(max_length=100)),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True)),
                ("lease", models.UUIDField(null=True)),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                ("announced_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Process",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                (
                    "role",
                    models.CharField(choices=[("server", "Server"), ("worker", "Worker")], max_length=10),
                ),
                ("seen_at", models.DateTimeField()),
                ("memory", models.PositiveBigIntegerField(null=True)),
                ("calls", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("base_url", models.CharField(max_length=500)),
                ("model", models.CharField(max_length=200)),
                ("api_key", models.TextField(blank=True)),
                ("retention", models.TextField()),
                ("enabled", models.BooleanField(default=True)),
                ("position", models.PositiveIntegerField()),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="StoredReply",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("fingerprint", models.CharField(max_length=64)),
                ("request_id", models.UUIDField(default=uuid.uuid4)),
                ("lease_ends", models.DateTimeField(db_index=True)),
                ("sealed", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Unsubscribed",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Advice",
            fields=[
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="advice",
                        serialize=False,
                        to="rules_app.request",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("ready", "Ready"), ("failed", "Failed")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "answer",
                    models.CharField(
                        blank=True, choices=[("approve", "Approve"), ("reject", "Reject")], max_length=10
                    ),
                ),
                ("explanation", models.TextField(blank=True)),
                ("report", models.TextField(blank=True)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("embedding_model", models.CharField(blank=True, max_length=200)),
                ("tokens", models.PositiveBigIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Original",
            fields=[
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="rules_app.request",
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("sealed", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Referral",
            fields=[
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="referral",
                        serialize=False,
                        to="rules_app.request",
                    ),
                ),
                ("action", models.CharField(max_length=100)),
                ("rule", models.CharField(max_length=100)),
                ("needed", models.PositiveSmallIntegerField()),
                ("requesters", models.TextField(blank=True)),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
                ("waiting", models.BooleanField(default=True)),
                ("told", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Adviser",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="rules_app.agent",
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("approval_criteria", models.TextField(blank=True)),
                ("rejection_criteria", models.TextField(blank=True)),
                ("uses_model", models.BooleanField(default=True)),
                ("provider", models.CharField(blank=True, max_length=100)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("embedding_provider", models.CharField(blank=True, max_length=100)),
                ("embedding_model", models.CharField(blank=True, max_length=200)),
                ("lesson_tokens", models.PositiveIntegerField(default=1500)),
                ("indexing_problem", models.TextField(blank=True)),
                ("merging_problem", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="rules_app.agent",
                    ),
                ),
                ("days", models.PositiveIntegerField()),
                ("reached", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="request",
            name="agent",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="rules_app.agent",
            ),
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "scope",
                    models.CharField(
                        choices=[("gate", "Call the gate"), ("read", "Read versions and the trail")],
                        default="gate",
                        max_length=10,
                    ),
                ),
                ("prefix", models.CharField(max_length=12)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_by", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="keys", to="rules_app.agent"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BacktestGroup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("result", models.CharField(max_length=10)),
                ("before", models.TextField(blank=True)),
                ("after", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("loosens", models.BooleanField(default=False)),
                ("count", models.PositiveBigIntegerField(default=0)),
                ("as_live", models.PositiveBigIntegerField(default=0)),
                ("examples", models.JSONField(default=list)),
                (
                    "backtest",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="groups",
                        to="rules_app.backtest",
                    ),
                ),
                (
                    "selection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="audit_app.selection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Browser",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="rules_app.run",
                    ),
                ),
                ("slot", models.PositiveSmallIntegerField(null=True, unique=True)),
                ("lease", models.UUIDField(null=True)),
                ("lease_ends", models.DateTimeField(null=True)),
                ("sealed", models.TextField(blank=True)),
            ],
        ),
        migrations.AddField(
            model_name="request",
            name="run",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="requests",
                to="rules_app.run",
            ),
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("base_url", models.CharField(max_length=500)),
                ("header", models.CharField(default="Authorization", max_length=100)),
                ("credential", models.TextField(blank=True)),
                ("demo", models.BooleanField(default=False)),
                ("restricted", models.BooleanField(default=False)),
                ("agents", models.ManyToManyField(related_name="+", to="rules_app.agent")),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="conversation",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="rules_app.conversation",
            ),
        ),
        migrations.AddField(
            model_name="request",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="requests",
                to="rules_app.conversation",
            ),
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "example",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="embedding",
                        serialize=False,
                        to="rules_app.example",
                    ),
                ),
                ("space", models.CharField(max_length=32)),
                ("vector", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("group", models.UUIDField(db_index=True, default=uuid.uuid4)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("looking", "Looking"),
                            ("found", "Not confirmed"),
                            ("erasing", "Erasing"),
                            ("waiting", "Waiting"),
                            ("done", "Erased"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="looking",
                        max_length=20,
                    ),
                ),
                ("actor", models.CharField(max_length=150)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("step", models.PositiveIntegerField(default=0)),
                ("sealed", models.TextField(blank=True)),
                ("report", models.JSONField(default=dict)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="rules_app.agent"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EvaluatedMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("expected", models.CharField(blank=True, max_length=100)),
                ("done", models.BooleanField(default=False)),
                ("understood", models.CharField(blank=True, max_length=100)),
                ("answered", models.BooleanField(default=False)),
                ("well_formed", models.BooleanField(default=False)),
                ("right", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("reasoning_tokens", models.PositiveBigIntegerField(default=0)),
                (
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="rules_app.evaluation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HistoryGap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=64)),
                ("at", models.DateTimeField()),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rules_app.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lesson",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("edited_by", models.CharField(blank=True, max_length=150)),
                ("edited_at", models.DateTimeField(null=True)),
                ("retired_by", models.CharField(blank=True, max_length=150)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="rules_app.agent"
                    ),
                ),
                (
                    "example",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lessons",
                        to="rules_app.example",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="parts",
                        to="rules_app.lesson",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lock",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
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
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("action", models.CharField(blank=True, max_length=100)),
                ("formerly", models.JSONField(default=list)),
                ("paused_by", models.CharField(max_length=150)),
                ("paused_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pauses",
                        to="rules_app.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sealed", models.TextField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="rules_app.run",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("started_by", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("now", models.DateTimeField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("scoring", "Scoring"),
                            ("waiting", "Waiting"),
                            ("extracting", "Extracting"),
                            ("done", "Done"),
                            ("stopped", "Stopped"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="scoring",
                        max_length=20,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("total", models.PositiveIntegerField()),
                ("scored", models.PositiveIntegerField(default=0)),
                ("provider", models.CharField(blank=True, max_length=100)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("instructions", models.TextField(blank=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("usage", models.JSONField(default=dict)),
                ("sealed", models.TextField()),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scans",
                        to="rules_app.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Contest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("times", models.PositiveSmallIntegerField()),
                ("rounds", models.JSONField(default=list)),
                ("started_by", models.CharField(max_length=150)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("note", models.TextField(blank=True)),
                (
                    "scan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="contests",
                        to="rules_app.scan",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ScanItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("labelled", models.BooleanField()),
                ("points", models.BigIntegerField(default=0)),
                ("tokens", models.PositiveIntegerField(default=0)),
                ("verdict", models.CharField(blank=True, max_length=20)),
                ("sealed", models.TextField()),
                (
                    "comparison",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="rules_app.comparison",
                    ),
                ),
                (
                    "scan",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="rules_app.scan",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="ScanFinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("verified", models.BooleanField()),
                ("right", models.BooleanField(null=True)),
                ("marked_by", models.CharField(blank=True, max_length=150)),
                ("sealed", models.TextField()),
                (
                    "scan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="rules_app.scan",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rules_app.scanitem",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Screenshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("step", models.PositiveIntegerField()),
                ("request_id", models.UUIDField(null=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sealed", models.TextField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="screenshots",
                        to="rules_app.run",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Ticket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tickets",
                        to="rules_app.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(choices=[("shadow", "Shadow"), ("canary", "Canary")], max_length=10),
                ),
                ("behaviour", models.CharField(max_length=64)),
                ("share", models.PositiveSmallIntegerField(default=0)),
                ("most_failures", models.PositiveSmallIntegerField(default=100)),
                ("most_fallbacks", models.PositiveSmallIntegerField(default=100)),
                ("least_requests", models.PositiveIntegerField(default=1)),
                ("started_by", models.CharField(max_length=150)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("ending", models.TextField(blank=True)),
                ("promoted", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="rules_app.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReviewedDay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("reviewed_by", models.CharField(max_length=150)),
                (
                    "trial",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviewed_days",
                        to="rules_app.trial",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="comparison",
            name="trial",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="comparisons",
                to="rules_app.trial",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="canary",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="rules_app.trial"
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="shadow",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="rules_app.trial"
            ),
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("in_review", "In review"),
                            ("approved", "Approved"),
                            ("published", "Published"),
                            ("discarded", "Discarded"),
                        ],
                        default="draft",
                        max_length=20,
                    ),
                ),
                ("revision", models.UUIDField(default=uuid.uuid4)),
                ("note", models.TextField(blank=True)),
                ("created_by", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("published_by", models.CharField(blank=True, max_length=150)),
                ("published_at", models.DateTimeField(null=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="rules_app.agent",
                    ),
                ),
                (
                    "base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rules_app.version",
                    ),
                ),
                ("editors", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("ending", models.CharField(blank=True, max_length=255)),
                ("content", models.BinaryField()),
                ("notes", models.TextField(blank=True)),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="rules_app.agent",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rules_app.version",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="trial",
            name="against",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rules_app.version",
            ),
        ),
        migrations.AddField(
            model_name="trial",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="trials", to="rules_app.version"
            ),
        ),
        migrations.AddField(
            model_name="scan",
            name="version",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rules_app.version",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="draft",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="rules_app.version",
            ),
        ),
        migrations.AddField(
            model_name="request",
            name="version",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rules_app.version",
            ),
        ),
        migrations.CreateModel(
            name="ProposedRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("superseded", "Superseded"),
                            ("accepted", "Accepted"),
                            ("dismissed", "Dismissed"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("held_by", models.CharField(max_length=100)),
                ("action", models.CharField(max_length=100)),
                (
                    "answer",
                    models.CharField(choices=[("approve", "Approve"), ("reject", "Reject")], max_length=10),
                ),
                ("when", models.TextField()),
                ("evidence", models.JSONField(default=dict)),
                ("obstacle", models.TextField(blank=True)),
                ("closed_by", models.CharField(blank=True, max_length=150)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="rules_app.agent"
                    ),
                ),
                (
                    "draft",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="rules_app.version",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="evaluation",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evaluations",
                to="rules_app.version",
            ),
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("section", models.CharField(max_length=20)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("position", models.PositiveIntegerField()),
                ("body", models.TextField()),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="rules_app.version",
                    ),
                ),
            ],
            options={
                "ordering": ["section", "position"],
            },
        ),
        migrations.CreateModel(
            name="Edit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("summary", models.TextField()),
                ("steps", models.JSONField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="edits",
                        to="rules_app.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rule", models.CharField(blank=True, max_length=100)),
                ("author", models.CharField(max_length=150)),
                ("text", models.TextField()),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="rules_app.version",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="backtest",
            name="only",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="rules_app.version",
            ),
        ),
        migrations.AddField(
            model_name="backtest",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="backtests", to="rules_app.version"
            ),
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="approvals",
                        to="rules_app.version",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="agent",
            name="live",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rules_app.version",
            ),
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("url", models.CharField(max_length=1000)),
                ("events", models.TextField()),
                ("secret", models.TextField()),
                ("enabled", models.BooleanField(default=True)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rules_app.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("event", models.CharField(max_length=50)),
                ("body", models.TextField()),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "next_try_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True),
                ),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("tried_at", models.DateTimeField(null=True)),
                ("delivered", models.BooleanField(default=False)),
                ("result", models.TextField(blank=True)),
                (
                    "webhook",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="rules_app.webhook",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Precedent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.CharField(choices=[("approve", "Approve"), ("reject", "Reject")], max_length=10),
                ),
                ("similarity", models.FloatField()),
                (
                    "example",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="rules_app.example"
                    ),
                ),
                (
                    "advice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="precedents",
                        to="rules_app.advice",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="advice",
            name="lessons",
            field=models.ManyToManyField(related_name="advice", to="rules_app.lesson"),
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.CharField(
                        choices=[("approve", "approved"), ("reject", "rejected")], max_length=10
                    ),
                ),
                ("sealed", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "referral",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="rules_app.referral",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="referral",
            name="agent",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="rules_app.agent",
            ),
        ),
        migrations.CreateModel(
            name="Ignored",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "referral",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ignored",
                        to="rules_app.referral",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="submission",
                        serialize=False,
                        to="rules_app.request",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Errand",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                ("taken_by", models.UUIDField(null=True)),
                ("sealed", models.TextField()),
                ("answer", models.TextField(blank=True)),
                (
                    "browser",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="errands",
                        to="rules_app.browser",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BrowserOrigin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("origin", models.CharField(max_length=300)),
                ("demo", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="origins",
                        to="rules_app.agent",
                    ),
                ),
            ],
            options={
                "ordering": ["origin"],
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "origin"), name="one_origin_per_agent")
                ],
            },
        ),
        migrations.CreateModel(
            name="BrowserSecret",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=50)),
                ("origins", models.TextField()),
                ("sealed", models.TextField()),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="secrets",
                        to="rules_app.agent",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "name"), name="one_secret_per_name")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("handed_off_at__isnull", False)),
                fields=["agent", "handed_off_at"],
                name="handed_off",
            ),
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(fields=["agent", "retired_by", "id"], name="examples_in_use"),
        ),
        migrations.AddIndex(
            model_name="example",
            index=models.Index(fields=["agent", "decided_at"], name="examples_in_time"),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.UniqueConstraint(fields=("agent", "action"), name="one_pause_per_action"),
        ),
        migrations.AddConstraint(
            model_name="runstep",
            constraint=models.UniqueConstraint(fields=("run", "number"), name="one_step_per_number"),
        ),
        migrations.AddConstraint(
            model_name="scanitem",
            constraint=models.UniqueConstraint(fields=("scan", "number"), name="one_item_per_number"),
        ),
        migrations.AddConstraint(
            model_name="reviewedday",
            constraint=models.UniqueConstraint(fields=("trial", "day"), name="one_review_per_day"),
        ),
        migrations.AddIndex(
            model_name="comparison",
            index=models.Index(fields=["trial", "day", "result"], name="comparisons_by_day"),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("agent", "number"), name="one_version_per_number"),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.CheckConstraint(
                condition=models.Q(("digest", ""), ("status", "published"), _negated=True),
                name="published_has_a_digest",
            ),
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(fields=["agent", "created_at"], name="scans_by_time"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["agent", "-started_at"], name="runs_by_agent"),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(fields=["conversation", "created_at"], name="requests_of_conversation"),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(
                condition=models.Q(("status", "unknown")),
                fields=["agent", "created_at"],
                name="unknown_outcomes",
            ),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(
                condition=models.Q(("granted_at__isnull", False)),
                fields=["agent", "subject", "granted_at"],
                name="history_of_subject",
            ),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="due_requests"
            ),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(
                condition=models.Q(("run__isnull", False)), fields=["run"], name="requests_of_run"
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["version", "section", "position"], name="entries_in_order"),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(
                condition=models.Q(("name", ""), _negated=True),
                fields=("version", "section", "name"),
                name="one_entry_per_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="approval",
            constraint=models.UniqueConstraint(fields=("version", "user"), name="one_approval_per_person"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["webhook", "-created_at"], name="deliveries_by_webhook"),
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.UniqueConstraint(
                fields=("referral", "user", "answer"), name="one_verdict_each"
            ),
        ),
        migrations.AddIndex(
            model_name="referral",
            index=models.Index(fields=["agent", "waiting", "since"], name="referrals_in_order"),
        ),
        migrations.AddConstraint(
            model_name="ignored",
            constraint=models.UniqueConstraint(fields=("referral", "user"), name="ignored_once"),
        ),
    ]
