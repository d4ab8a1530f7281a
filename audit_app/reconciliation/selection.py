"""Which requests do not join. The index narrows them down by status and flag, and their events decide."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from audit_app.models import Event, RequestSummary
from audit_app.models.incidents import Gathered
from audit_app.search.choices import FLAGS

Requests = QuerySet[RequestSummary]

STANDINGS = {"open": "Needs a look", "in_flight": "In flight", "settled": "Settled"}
UNDER_WAY = ("ready", "granted", "running")


def standing_as(standing: str, rows: Requests, overdue_before: datetime) -> Requests:
    """Those of `rows` that do not join and have this standing. No request has two."""
    steps = Event.objects.filter(request_id=OuterRef("pk"))
    looked_into, refused = _in_a_closed_incident(), FLAGS["report_refused"][1]
    under_way, recent = Q(status__in=UNDER_WAY), Q(Exists(steps.filter(at__gte=overdue_before)))
    if standing == "in_flight":
        return rows.filter(under_way, recent, ~refused | looked_into)

    never_ran, unread = (Q(status="expired") & FLAGS[name][1] for name in ("not_taken_up", "grant_ran_out"))
    if standing == "open":
        overdue = under_way & ~recent
        return _any_of(rows, Q(status="unknown"), overdue, never_ran & ~looked_into, refused & ~looked_into)

    late = Q(
        status__in=("succeeded", "failed"), pk__in=Event.objects.filter(kind="expiry").values("request_id")
    )
    ended = _any_of(rows, late, unread, never_ran & looked_into, refused & looked_into)
    return ended.filter(~under_way, ~Q(status="unknown"), ~refused | looked_into)


def _in_a_closed_incident() -> Q:
    """Whatever happened after the closing has not been looked into."""
    since = Event.objects.filter(request_id=OuterRef("request_id"), at__gt=OuterRef("incident__closed_at"))
    closed = Gathered.objects.filter(request=OuterRef("pk"), incident__closed_at__isnull=False)
    return Q(Exists(closed.filter(~Exists(since))))


def _any_of(rows: Requests, *conditions: Q) -> Requests:
    """As a union, each condition uses its own index. Joined by OR, they would walk the whole table."""
    first, *others = (rows.filter(condition).values("pk") for condition in conditions)
    return RequestSummary.objects.filter(pk__in=first.union(*others, all=True))
