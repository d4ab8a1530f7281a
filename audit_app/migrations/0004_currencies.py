"""Sums are kept apart by currency, so the rows that have amounts are given theirs."""

import json
import re
from contextlib import suppress
from typing import Any

from django.db import migrations, models


def fill(apps: Any, editor: Any) -> None:
    rows, events = (apps.get_model("audit_app", name).objects for name in ("RequestSummary", "Event"))
    found = events.filter(kind="decision", content__icontains="currency").values_list("request_id", "content")
    for request_id, content in found.iterator():
        # An event that was tampered with must not stop the upgrade. Verifying names it.
        with suppress(ValueError, TypeError, AttributeError):
            decision, values = json.loads(content), dict[str, Any]()
            for part in ("facts", "shown", "params"):
                values |= decision.get(part) or {}
            named = {
                one for name, one in values.items() if "currency" in name.lower() and isinstance(one, str)
            }
            currency = re.sub("\x00", "\ufffd", "/".join(sorted({one.strip().upper() for one in named})))
            rows.filter(pk=request_id).exclude(amounts="").update(currency=currency)


class Migration(migrations.Migration):
    dependencies = [("audit_app", "0003_requests_to_index_again")]
    operations = [
        migrations.AddField("requestsummary", "currency", models.TextField(blank=True, default="")),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
