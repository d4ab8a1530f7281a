from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rules_app", "0018_a_shadow_with_no_live_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="customer",
            field=models.TextField(blank=True, default=""),
        ),
    ]
