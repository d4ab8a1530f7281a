from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("console", "0003_known_keys"),
    ]

    operations = [
        migrations.AddField("user", "creates_agents", models.BooleanField(default=False)),
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("fingerprint", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("answer", models.TextField(blank=True)),
                ("at", models.DateTimeField(db_index=True)),
            ],
        ),
    ]
