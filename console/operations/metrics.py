"""Prometheus metrics. They come from the database, so any one server reports for the whole installation."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Count, Sum
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from audit_app.models.index import Tally
from rules_app.models import Process, Request
from rules_app.models.approvals import Referral

from .status import read_status

_DAY = 86400


class Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        status = read_status()
        roles = [process.role for process in status.processes]
        alive = [(role, roles.count(role)) for role in Process.Role.values]
        yield _gauge("processes", "Processes that are alive", ["role"], alive)
        memory = [(process.name, process.memory) for process in status.processes if process.memory]
        yield _gauge("process_resident_bytes", "Resident memory", ["process"], memory)
        for name, about, key in (
            ("jobs_due", "Jobs that are due but not started", "due"),
            ("jobs_given_up", "Jobs that failed too often", "given_up"),
            ("job_lag_seconds", "How long the oldest due job has waited", "lag"),
        ):
            yield _gauge(name, about, ["kind"], [(jobs.kind, getattr(jobs, key)) for jobs in status.jobs])
        peers = [(peer.kind, peer.name, peer.is_failing) for peer in status.peers]
        yield _gauge("last_call_failed", "1 if the last call to it failed", ["kind", "name"], peers)
        yield _gauge("unsealed_events", "Events that are not sealed yet", [], [(status.unsealed,)])
        problems = [(status.verification.problems or 0,)] if status.verification else []
        yield _gauge("verification_problems", "Problems that the last verification found", [], problems)
        yield from _of_agents()


def _of_agents() -> Iterator[Metric]:
    by_status = Tally.objects.filter(span=_DAY, facet="status").values_list("agent", "value")
    counts = by_status.annotate(n=Sum("requests"))
    yield _gauge("requests", "Requests on record, by status", ["agent", "status"], counts)
    for name, about, rows in (
        ("unknown_outcomes", "Outcomes that wait to be settled", Request.objects.filter(Request.TO_SETTLE)),
        ("waiting_approvals", "Requests that wait for staff", Referral.objects.filter(waiting=True)),
    ):
        by_agent = rows.order_by().values_list("agent__slug").annotate(n=Count("pk"))
        yield _gauge(name, about, ["agent"], by_agent)


def _gauge(name: str, about: str, labels: list[str], rows: Iterable[tuple[Any, ...]]) -> Metric:
    family = GaugeMetricFamily(f"interlock_{name}", about, labels=labels)
    for *values, number in rows:
        family.add_metric(values, float(number))
    return family
