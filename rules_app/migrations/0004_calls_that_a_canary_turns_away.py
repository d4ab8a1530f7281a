from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rules_app", "0003_looking_for_pauses"),
    ]

    operations = [
        migrations.AddField(
            model_name="trial",
            name="turned_away",
            field=models.PositiveBigIntegerField(default=0),
        ),
    ]
