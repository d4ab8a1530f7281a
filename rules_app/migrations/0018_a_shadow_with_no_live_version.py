import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rules_app", "0017_connection_sign_in"),
    ]

    operations = [
        migrations.AlterField(
            model_name="trial",
            name="against",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rules_app.version",
            ),
        ),
    ]
