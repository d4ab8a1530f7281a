"""The job that checks every watch. It raises one alert for each jump or day, however long that lasts."""

import logging
from datetime import date, datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Expression, QuerySet
from django.utils import dateformat, timezone

from audit_app.display.filters import amount
from audit_app.models import RequestSummary, Selected, Selection
from audit_app.search.terms import Requests
from rules_app.models import Alert, Watch

from . import sums
from .jumps import WINDOWS, find_jump
from .notices import announce

# A jump that comes back sooner than this is part of the same alert.
QUIET = timedelta(hours=6)
# For this long after midnight, the day before is checked too, so that its last minutes count.
LATE = timedelta(hours=1)
OPEN_FOR = timedelta(days=7)

logger = logging.getLogger(__name__)


def open_alerts(now: datetime | Expression) -> QuerySet[Alert]:
    """The alerts of the past week, newest first. Filter it by `agent` for one agent's."""
    return Alert.objects.filter(seen_at__gt=now - OPEN_FOR).order_by("-raised_at")


def check_watches(subject: str = "") -> None:
    now = timezone.now()
    for watch in Watch.objects.select_related("agent__live").order_by("pk"):
        try:
            if watch.kind == Watch.Kind.SUM:
                for day in sorted({timezone.localdate(now - LATE), timezone.localdate(now)}):
                    _check_sum(watch, day, now)
            else:
                _check_jump(watch, now)
        except Exception:  # One agent's fault must not leave the others unwatched.
            logger.exception("A watch of %s could not be checked", watch.agent.slug)


def _check_jump(watch: Watch, now: datetime) -> None:
    rows = RequestSummary.objects.filter(agent=watch.agent.slug, observed="").exclude(status="dry_run")
    last = watch.alerts.order_by("pk").last()
    if last and last.hours and now - last.seen_at < QUIET:
        if jump := find_jump(rows, watch.kind, last.hours, now, None):
            _extend(last, jump.requests.filter(at__gt=last.raised_at), now)
        return
    for hours in WINDOWS:
        if jump := find_jump(rows, watch.kind, hours, now, last.seen_at if last else None):
            span = "hour" if hours == 1 else f"{hours} hours"
            detail = f"{jump.recent} in the last {span}, against {jump.usual} in the week before."
            _raise(
                watch, last, jump.requests, now, title=watch.get_kind_display(), detail=detail, hours=hours
            )
            return


def _check_sum(watch: Watch, day: date, now: datetime) -> None:
    assert watch.limit is not None
    last, paid = watch.alerts.order_by("pk").last(), sums.paid_on(day, watch)
    if raised := watch.alerts.filter(day=day).first():
        _extend(raised, paid, now)
    elif sums.largest_sum(paid, watch) > watch.limit:
        # The sum itself is left out, since it may be one customer's amount.
        subject, date_words = sums.subject_of(watch) or watch.amount, dateformat.format(day, "j M Y")
        detail = f"{subject} passed {amount(watch.limit)} on {date_words}."
        _raise(watch, last, paid, now, title="A day's sum passed its limit", detail=detail, day=day)


def _raise(watch: Watch, last: Alert | None, requests: Requests, now: datetime, **found: Any) -> None:
    """Raises nothing if the watch is gone, or another process has raised an alert since `last`."""
    ids = list(requests.values_list("pk", flat=True))
    with transaction.atomic():
        if not Watch.objects.select_for_update(no_key=True).filter(pk=watch.pk).first():
            return
        if watch.alerts.order_by("pk").last() != last:
            return
        selection = Selection.objects.create(
            agent=watch.agent.slug, title=f"{found['title']}. {found['detail']}"
        )
        alert = watch.alerts.create(
            agent=watch.agent, selection=selection, raised_at=now, seen_at=now, **found
        )
        _select(alert, ids)
        announce(alert, len(ids))


def _extend(alert: Alert, requests: Requests, now: datetime) -> None:
    new = list(requests.exclude(selected__selection=alert.selection_id).values_list("pk", flat=True))
    _select(alert, new)
    if new:
        Alert.objects.filter(pk=alert.pk).update(seen_at=now)


def _select(alert: Alert, request_ids: list[Any]) -> None:
    members = (Selected(selection_id=alert.selection_id, request_id=pk) for pk in request_ids)
    Selected.objects.bulk_create(members, batch_size=1000, ignore_conflicts=True)
