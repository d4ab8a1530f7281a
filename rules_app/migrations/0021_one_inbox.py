from typing import Any

from django.conf import settings
from django.db import migrations, models


def mark_reasons(apps: Any, _: Any) -> None:
    """The latest reason for sending back each version that is still a draft."""
    comments = apps.get_model("rules_app", "Comment").objects
    reasons = comments.filter(version__status="draft", rule="", text__startswith="Sent back: ")
    latest = reasons.values("version").annotate(last=models.Max("pk")).values("last")
    comments.filter(pk__in=latest).update(outstanding=True)


class Migration(migrations.Migration):
    dependencies = [
        ("rules_app", "0020_slack_webhooks"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="advice",
            name="basis",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="advice",
            name="knew",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="comment",
            name="outstanding",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="pause",
            name="action_label",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="pause",
            name="reason",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="trial",
            name="dismissed_by",
            field=models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL),
        ),
        migrations.RunPython(mark_reasons, migrations.RunPython.noop),
    ]
