import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rules_app", "0014_draft_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="observing",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="request",
            name="observed",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="request",
            name="version",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rules_app.version",
            ),
        ),
    ]
