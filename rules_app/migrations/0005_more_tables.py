"""New tables, columns and names. The table of locks is made anew, and a later migration fills it."""

from typing import Any

from django.conf import settings
from django.db import migrations, models
from django.db.models import CASCADE, PROTECT, SET_NULL
from django.utils import timezone

USER, VERSION, AGENT = settings.AUTH_USER_MODEL, "rules_app.version", "rules_app.agent"
STATUSES = [(name, name.title()) for name in ("waiting", "running", "done", "failed", "cancelled")]
SCOPES = [
    ("gate", "Call the gate"),
    ("read", "Read versions and the trail"),
    ("draft", "Pull rules and push drafts"),
]
WATCHED = [
    ("refusals", "A jump in refusals"),
    ("fallbacks", "A jump in fallbacks"),
    ("unknown", "A jump in unknown outcomes"),
    ("sum", "A sum paid past a limit in a day"),
]
ENCRYPTED = [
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
SOMETIMES_ENCRYPTED = ["storedreply", "browser", "erasure"]


class AtOnce(migrations.SeparateDatabaseAndState):
    """Has Django build its models once, and not after each operation, which is most of a migration's time."""

    def state_forwards(self, app_label: str, state: Any) -> None:
        vars(state).pop("apps", None)
        super().state_forwards(app_label, state)

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        for operation in self.database_operations:
            operation.database_forwards(app_label, schema_editor, from_state, to_state)


def table(name: str, options: dict[str, Any] | None = None, /, **fields: Any) -> migrations.CreateModel:
    key = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")
    return migrations.CreateModel(name, [("id", key), *fields.items()], options)


def unique(name: str, *fields: str) -> dict[str, Any]:
    return {"constraints": [models.UniqueConstraint(fields=fields, name=name)]}


def columns(model: str, /, **fields: Any) -> list[migrations.AddField]:
    return [migrations.AddField(model, name, field) for name, field in fields.items()]


def progress() -> dict[str, Any]:
    return {
        "status": models.CharField(max_length=20, choices=STATUSES, default="running"),
        "done": models.PositiveBigIntegerField(default=0),
        "total": models.PositiveBigIntegerField(null=True),
        "started_by": models.TextField(),
        "started_at": models.DateTimeField(default=timezone.now),
        "ended_at": models.DateTimeField(null=True),
        "note": models.TextField(blank=True),
    }


def optional_version() -> Any:
    return models.ForeignKey(VERSION, PROTECT, related_name="+", db_index=False, null=True)


# These change no table or column.
NAMES_IN_PYTHON = [
    migrations.RenameModel("Contest", "ScanComparison"),
    migrations.AlterModelTable("ScanComparison", "rules_app_contest"),
    migrations.AlterField(
        "ScanComparison", "scan", models.ForeignKey("rules_app.Scan", CASCADE, related_name="comparisons")
    ),
    migrations.RenameModel("Errand", "BrowserCommand"),
    migrations.AlterModelTable("BrowserCommand", "rules_app_errand"),
    migrations.AlterField(
        "BrowserCommand", "browser", models.ForeignKey("rules_app.Browser", CASCADE, related_name="commands")
    ),
    *(migrations.RenameField(model, "sealed", "encrypted") for model in ENCRYPTED + SOMETIMES_ENCRYPTED),
    *(
        migrations.AlterField(
            model, "encrypted", models.TextField(blank=model in SOMETIMES_ENCRYPTED, db_column="sealed")
        )
        for model in ENCRYPTED + SOMETIMES_ENCRYPTED
    ),
]

COLUMNS = [
    *columns(
        "advice",
        basis=models.CharField(blank=True, max_length=64),
        knew=models.CharField(blank=True, max_length=64),
    ),
    *columns("agent", observing=models.BooleanField(default=False)),
    *columns("apikey", authors=models.ManyToManyField(USER, related_name="+")),
    migrations.AlterField("apikey", "scope", models.CharField(choices=SCOPES, default="gate", max_length=10)),
    *columns(
        "backtest", selection=models.ForeignKey("audit_app.selection", SET_NULL, related_name="+", null=True)
    ),
    *columns("comment", outstanding=models.BooleanField(default=False)),
    *columns(
        "comparison",
        live_rule=models.CharField(blank=True, default="", max_length=100),
        shadow_rule=models.CharField(blank=True, default="", max_length=100),
    ),
    *columns(
        "connection",
        html_404=models.BooleanField(default=False),
        audience=models.CharField(blank=True, max_length=500),
        client_id=models.CharField(blank=True, max_length=500),
        client_secret=models.TextField(blank=True),
        headers=models.TextField(blank=True),
        post_lookups=models.BooleanField(default=False),
        scope=models.CharField(blank=True, max_length=1000),
        secret_in_body=models.BooleanField(default=False),
        token_url=models.CharField(blank=True, max_length=500),
    ),
    *columns("conversation", customer=models.TextField(blank=True, default="")),
    *columns("pause", action_label=models.TextField(blank=True), reason=models.TextField(blank=True)),
    *columns("provider", options=models.TextField(default="{}")),
    migrations.RemoveIndex("request", "history_of_subject"),
    *columns(
        "request",
        history_key=models.CharField(blank=True, max_length=64),
        observed=models.BooleanField(default=False),
        action=models.TextField(null=True),
    ),
    migrations.AlterField("request", "version", optional_version()),
    migrations.AddIndex("storedreply", models.Index(fields=["request_id"], name="replies_by_request")),
    migrations.AddIndex(
        "request",
        models.Index(
            condition=models.Q(("granted_at__isnull", False)),
            fields=["agent", "history_key", "granted_at"],
            name="history_of_subject",
        ),
    ),
    *columns(
        "trial",
        turned_away=models.PositiveBigIntegerField(default=0),
        dismissed_by=models.ManyToManyField(USER, related_name="+"),
    ),
    migrations.AlterField("trial", "against", optional_version()),
    *columns("webhook", is_slack=models.BooleanField(db_default=False, default=False)),
]

TABLES = [
    table(
        "Lock",
        key=models.CharField(db_index=True, max_length=64),
        field=models.CharField(blank=True, max_length=100),
        outlasts_unknown=models.BooleanField(),
        request=models.ForeignKey("rules_app.request", CASCADE, related_name="locks"),
    ),
    table(
        "Download",
        unique("one_download_per_person", "mark", "user"),
        mark=models.UUIDField(),
        document=models.TextField(),
        at=models.DateTimeField(auto_now=True),
        base=models.ForeignKey(VERSION, CASCADE, related_name="+", null=True),
        user=models.ForeignKey(USER, CASCADE, related_name="+", null=True),
        version=models.ForeignKey(VERSION, CASCADE, related_name="+"),
    ),
    table(
        "Push",
        document=models.TextField(),
        key=models.ForeignKey("rules_app.apikey", CASCADE, related_name="+"),
        version=models.OneToOneField(VERSION, CASCADE, related_name="+"),
    ),
    migrations.CreateModel(
        "Transcript",
        [
            (
                "conversation",
                models.OneToOneField(
                    "rules_app.conversation", CASCADE, primary_key=True, related_name="+", serialize=False
                ),
            ),
            ("at", models.DateTimeField(db_index=True, default=timezone.now)),
            ("encrypted", models.TextField()),
        ],
    ),
    table(
        "TranscriptSet",
        name=models.CharField(max_length=100),
        uploaded_by=models.TextField(),
        uploaded_at=models.DateTimeField(default=timezone.now),
        agent=models.ForeignKey(AGENT, CASCADE, related_name="transcript_sets"),
    ),
    table(
        "TranscriptReplay",
        **progress(),
        behaviour=models.CharField(max_length=64),
        reached=models.PositiveIntegerField(default=0),
        skipped=models.JSONField(default=list),
        version=models.ForeignKey(VERSION, CASCADE, related_name="+"),
        set=models.ForeignKey("rules_app.transcriptset", CASCADE, related_name="replays"),
    ),
    table(
        "UploadedTranscript",
        unique("one_transcript_per_line", "set", "line"),
        line=models.PositiveIntegerField(),
        encrypted=models.TextField(),
        set=models.ForeignKey("rules_app.transcriptset", CASCADE, related_name="transcripts"),
    ),
    table(
        "CallVerdict",
        unique("one_verdict_per_call", "replay", "transcript", "number"),
        number=models.PositiveIntegerField(),
        tool=models.TextField(blank=True),
        verdict=models.CharField(max_length=20),
        rule=models.TextField(blank=True),
        effect=models.BooleanField(default=False),
        unread=models.TextField(blank=True),
        replay=models.ForeignKey("rules_app.transcriptreplay", CASCADE, related_name="calls"),
        transcript=models.ForeignKey("rules_app.uploadedtranscript", CASCADE, related_name="calls"),
    ),
    table(
        "Watch",
        kind=models.CharField(choices=WATCHED, max_length=20),
        action=models.TextField(blank=True),
        amount=models.TextField(blank=True),
        limit=models.DecimalField(decimal_places=2, max_digits=15, null=True),
        agent=models.ForeignKey(AGENT, CASCADE, related_name="watches"),
        emailed=models.ManyToManyField(USER, related_name="+"),
    ),
    table(
        "Alert",
        title=models.TextField(),
        detail=models.TextField(),
        hours=models.PositiveSmallIntegerField(null=True),
        day=models.DateField(null=True),
        raised_at=models.DateTimeField(),
        seen_at=models.DateTimeField(),
        agent=models.ForeignKey(AGENT, CASCADE, related_name="alerts"),
        dismissed_by=models.ManyToManyField(USER, related_name="+"),
        selection=models.OneToOneField("audit_app.selection", CASCADE, related_name="+"),
        watch=models.ForeignKey("rules_app.watch", SET_NULL, related_name="alerts", null=True),
    ),
    table(
        "Drafting",
        **progress(),
        rulebook=models.TextField(),
        provider=models.CharField(max_length=100),
        questions=models.PositiveIntegerField(default=0),
        tokens=models.PositiveBigIntegerField(default=0),
        version=models.ForeignKey(VERSION, CASCADE, related_name="draftings"),
    ),
    table(
        "DraftedClause",
        {"ordering": ["pk"]},
        name=models.CharField(max_length=100),
        text=models.TextField(),
        rounds=models.PositiveSmallIntegerField(default=0),
        done=models.BooleanField(default=False),
        answer=models.TextField(blank=True),
        faults=models.JSONField(default=list),
        usable=models.TextField(blank=True),
        note=models.TextField(blank=True),
        effects=models.JSONField(default=list),
        findings=models.JSONField(default=list),
        drafting=models.ForeignKey("rules_app.drafting", CASCADE, related_name="clauses"),
    ),
    table(
        "ProposedEntry",
        {"ordering": ["pk"]},
        section=models.CharField(max_length=20),
        name=models.CharField(max_length=100),
        body=models.TextField(),
        above=models.CharField(blank=True, max_length=100),
        words=models.TextField(),
        reads=models.JSONField(default=list),
        accepted_as=models.BigIntegerField(null=True),
        dismissed=models.BooleanField(default=False),
        clause=models.ForeignKey("rules_app.draftedclause", CASCADE, related_name="proposals"),
    ),
]


class Migration(migrations.Migration):
    dependencies = [
        ("audit_app", "0001_tables"),
        ("rules_app", "0004_triggers"),
        migrations.swappable_dependency(USER),
    ]

    operations = [
        *COLUMNS,
        migrations.DeleteModel("Lock"),
        AtOnce(database_operations=TABLES, state_operations=[*NAMES_IN_PYTHON, *TABLES]),
    ]
