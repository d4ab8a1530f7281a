from django.db import migrations

from audit_app.guards import Guard, install_guards

TABLE = "audit_app_event"
MESSAGE = "the record is append-only"


class Migration(migrations.Migration):
    dependencies = [("audit_app", "0001_initial")]
    operations = [
        install_guards(*(Guard(TABLE, operation, MESSAGE) for operation in ("UPDATE", "DELETE", "TRUNCATE")))
    ]
