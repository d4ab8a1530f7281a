"""Totals of a list of requests, overall and by customer. The database only counts, so sums are exact."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, Value, When

from audit_app.models.index import read_amounts

from .choices import FLAGS
from .terms import Requests

RESULT_GROUPS = {
    "succeeded": "Succeeded",
    "unknown": "Unknown",
    "waiting": "Waiting",
    "never_ran": "Never ran",
    "dry_run": "Dry runs",
}
# A grant that is not yet reported may have been run already.
_GROUP_OF_STATUS = {
    **{status: status for status in ("succeeded", "dry_run")},
    **dict.fromkeys(("unknown", "granted", "running"), "unknown"),
    **dict.fromkeys(("awaiting_confirmation", "awaiting_approval", "ready", "checking"), "waiting"),
}
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_REPORTED_DONE = FLAGS["reported_done"][1] & ~Q(status="succeeded")
_RAN = [status for status, group in _GROUP_OF_STATUS.items() if group in ("succeeded", "unknown")]
MAY_HAVE_RUN = Q(status__in=_RAN) | FLAGS["half_done"][1] | _REPORTED_DONE
# Count as unknown, whatever the status: a half-done sequence, and a request that its caller reported as done.
_STATUS = Case(When(FLAGS["half_done"][1] | _REPORTED_DONE, then=Value("unknown")), default="status")
# The caller ran a call that had been refused, so there may be no amount on record.
_RUN_ANYWAY = Case(
    When(
        (_REPORTED_DONE | (FLAGS["observed"][1] & Q(effect=True))) & Q(outcome__in=("reply", "ask")),
        then=True,
    ),
    default=False,
)
_GROUPED_BY = (_STATUS, _RUN_ANYWAY, "effect", "erased", "amounts", "currency")


@dataclass
class Subtotal:
    """The count and the sums of the requests in one of the `RESULT_GROUPS`."""

    requests: int = 0
    sums: dict[str, Decimal] = field(default_factory=dict)

    @property
    def named_sums(self) -> list[tuple[str, str, Decimal]]:
        """Each sum with its field's name and its currency, which may be empty."""
        kinds = ((kind.partition(" ("), total) for kind, total in sorted(self.sums.items()))
        return [(name, currency[:-1], total) for (name, _, currency), total in kinds]


@dataclass
class Totals:
    """Subtotals by result. `left_out` counts effects whose amounts are `masked`, `erased` or `unrecorded`."""

    customer: str = ""
    shares: dict[str, Subtotal] = field(
        default_factory=lambda: {group: Subtotal() for group in RESULT_GROUPS}
    )
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def requests(self) -> int:
        return sum(share.requests for share in self.shares.values())

    def add(
        self,
        status: str,
        run_anyway: bool,
        effect: bool,
        erased: bool,
        amounts: str,
        currency: str,
        count: int,
    ) -> None:
        share = self.shares[_GROUP_OF_STATUS.get(status, "never_ran")]
        share.requests += count
        if not (effect or run_anyway) or status == "dry_run":
            return
        numbers = read_amounts(amounts)
        if erased or None in numbers.values():
            self.left_out["erased" if erased else "masked"] += count
        elif run_anyway and not numbers:
            self.left_out["unrecorded"] += count
        for name, number in numbers.items():
            if number is not None:
                kind = f"{name} ({currency})" if currency else name
                share.sums[kind] = _EXACT.fma(number, count, share.sums.get(kind, 0))


def totals_of(rows: Requests) -> Totals:
    totals = Totals()
    for values in rows.order_by().values_list(*_GROUPED_BY).annotate(count=Count("pk")).iterator():
        totals.add(*values)
    return totals


def busiest_customers(rows: Requests) -> QuerySet[Any]:
    """Return pairs of a customer and their number of requests, largest first."""
    return rows.values_list("customer").annotate(count=Count("pk")).order_by("-count", "customer")


def totals_context(rows: Requests) -> dict[str, Any]:
    """Return the overall totals, as the templates name them."""
    totals = totals_of(rows)
    return {
        "result_groups": RESULT_GROUPS,
        "totals": totals,
        "left_out": sorted(totals.left_out.items()),
        "customer_count": rows.exclude(customer="").order_by().values("customer").distinct().count(),
    }


def totals_by_customer(rows: Requests) -> Iterator[Totals]:
    """Yield each customer's totals, in order of id. Requests with no customer are totalled together."""
    groups = rows.order_by("customer").values_list("customer", *_GROUPED_BY).annotate(count=Count("pk"))
    for customer, own_groups in groupby(groups.iterator(), itemgetter(0)):
        totals = Totals(customer)
        for group in own_groups:
            totals.add(*group[1:])
        yield totals
