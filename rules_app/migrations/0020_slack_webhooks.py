from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rules_app", "0019_identified_customer"),
    ]

    operations = [
        migrations.AddField(
            model_name="webhook",
            name="is_slack",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
