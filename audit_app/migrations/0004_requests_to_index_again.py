"""The index tells more kinds of request apart. A row that changes is made stale, to be counted again."""

import json
import re
from contextlib import suppress
from typing import Any

from django.db import migrations
from django.db.models import F
from django.db.models.lookups import GreaterThan

FALLBACK, REPORTED_DONE, PAUSED_HOLD, NOT_TAKEN_UP, GRANT_RAN_OUT = 128, 8192, 16384, 32768, 65536
CANDIDATES = {"execution": '"refused":"', "release": '"reason":"paused"', "expiry": '"was":"'}


def new_flags(kind: str, content: dict[str, Any]) -> int:
    raised = {
        REPORTED_DONE: content.get("refused") and content.get("reported") == "succeeded",
        PAUSED_HOLD: kind == "release" and content.get("reason") == "paused",
        NOT_TAKEN_UP: content.get("was") in ("ready", "checking"),
        GRANT_RAN_OUT: content.get("was") == "granted",
    }
    return sum(flag for flag, holds in raised.items() if holds)


def raise_flags(apps: Any, editor: Any) -> None:
    rows, events = (apps.get_model("audit_app", name).objects for name in ("RequestSummary", "Event"))
    rows.filter(GreaterThan(F("flags").bitand(FALLBACK), 0), erased=True).update(stale=True)
    # An erased expiry no longer says what expired, but only a grant can have a result afterwards.
    expired = events.filter(kind="expiry", salt="").values("request_id")
    late = rows.filter(pk__in=expired, status__in=("succeeded", "failed"))
    late.update(flags=F("flags").bitor(GRANT_RAN_OUT), stale=True)
    for kind, sign in CANDIDATES.items():
        found = events.filter(kind=kind, content__contains=sign).values_list("request_id", "content")
        for request_id, content in found.iterator():
            # An event that was tampered with must not stop the upgrade. Verifying names it.
            with suppress(ValueError, AttributeError):
                if flags := new_flags(kind, json.loads(content)):
                    rows.filter(pk=request_id).update(flags=F("flags").bitor(flags), stale=True)


def fill_currencies(apps: Any, editor: Any) -> None:
    """Sums are kept apart by currency, so the rows that have amounts are given theirs."""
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
    dependencies = [("audit_app", "0003_more_tables")]
    operations = [migrations.RunPython(raise_flags), migrations.RunPython(fill_currencies)]
