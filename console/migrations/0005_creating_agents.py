from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("console", "0004_submissions"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="creates_agents",
            field=models.BooleanField(default=False),
        ),
    ]
