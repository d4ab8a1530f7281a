from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rules_app", "0004_downloads"),
    ]

    operations = [
        migrations.AddField(
            model_name="trial",
            name="turned_away",
            field=models.PositiveBigIntegerField(default=0),
        ),
    ]
