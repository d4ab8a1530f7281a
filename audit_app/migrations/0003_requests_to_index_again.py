"""The indexer now tells three more kinds of request apart, so it must read those that it has read again."""

from typing import Any

from django.db import migrations
from django.db.models import F, Q
from django.db.models.lookups import GreaterThan

FALLBACK, REPORT_REFUSED = 128, 1024


def mark_as_stale(apps: Any, editor: Any) -> None:
    rows, events = (apps.get_model("audit_app", name).objects for name in ("RequestSummary", "Event"))
    paused = events.filter(kind="release", content__contains='"reason":"paused"').values("request_id")
    rows.filter(
        Q(GreaterThan(F("flags").bitand(REPORT_REFUSED), 0))
        | Q(GreaterThan(F("flags").bitand(FALLBACK), 0), erased=True)
        | Q(pk__in=paused)
    ).update(stale=True)


class Migration(migrations.Migration):
    dependencies = [("audit_app", "0002_the_record_is_append_only")]
    operations = [migrations.RunPython(mark_as_stale, migrations.RunPython.noop)]
