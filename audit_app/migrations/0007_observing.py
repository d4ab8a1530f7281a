from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit_app", "0006_one_kind_of_progress"),
    ]

    operations = [
        migrations.AddField(
            model_name="requestsummary",
            name="observed",
            field=models.CharField(blank=True, default="", max_length=20),
        ),
        migrations.AddIndex(
            model_name="requestsummary",
            index=models.Index(
                condition=models.Q(("observed", ""), _negated=True),
                fields=["agent", "-at"],
                name="requests_observed",
            ),
        ),
    ]
