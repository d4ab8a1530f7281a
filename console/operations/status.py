"""How the installation is doing, for its page and for Prometheus."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Count, Min, Q
from django.utils import timezone

from audit_app.models.seals import Unsealed, Verification
from audit_app.sealing.verification import last_verification
from rules_app.integrations.providers.services import ENVIRONMENT
from rules_app.models import Agent, Connection, Job, Process, Provider
from rules_app.worker.dispatch import BROKER
from rules_app.worker.heartbeat import is_alive

LATE_SECONDS = 60


@dataclass(frozen=True)
class Jobs:
    """`lag` is how long the oldest that is due has waited, in seconds."""

    kind: str
    due: int
    running: int
    given_up: int
    lag: float


@dataclass(frozen=True)
class Peer:
    """A connection, a provider or the broker, as the processes last found it."""

    kind: str
    name: str
    worked_at: datetime | None
    failed_at: datetime | None
    problem: str

    @property
    def is_failing(self) -> bool:
        return bool(self.failed_at and (not self.worked_at or self.failed_at > self.worked_at))


@dataclass(frozen=True)
class Status:
    processes: list[Process]
    jobs: list[Jobs]
    peers: list[Peer]
    unsealed: int
    verification: Verification | None
    paused: list[Agent]

    @property
    def troubles(self) -> list[str]:
        workers = [one for one in self.processes if one.role == Process.Role.WORKER]
        found = ["No worker is running, so jobs wait."] * bool(settings.CELERY_BROKER_URL and not workers)
        found += [
            f"A job ({one.kind}) is {one.lag:,.0f} s late." for one in self.jobs if one.lag > LATE_SECONDS
        ]
        found += [f"A job ({one.kind}) was given up. The log says why." for one in self.jobs if one.given_up]
        found += [f"The {one.kind} {one.name} {one.problem}." for one in self.peers if one.is_failing]
        if self.paused:
            found.append(f"Paused, in whole or in part: {'; '.join(agent.name for agent in self.paused)}")
        return found + ["The record failed its last verification."] * bool(
            self.verification and self.verification.problems
        )


def read_status() -> Status:
    now, known = timezone.now(), list(Process.objects.order_by("role", "name"))
    alive = [one for one in known if is_alive(one)]
    paused = list(Agent.objects.exclude(pauses=None).order_by("name"))
    return Status(alive, _jobs(now), _peers(known), Unsealed.objects.count(), last_verification(), paused)


def _jobs(now: datetime) -> list[Jobs]:
    due = Q(due_at__lte=now)
    kinds = Job.objects.values("kind").annotate(
        due=Count("pk", filter=due),
        running=Count("pk", filter=Q(lease__isnull=False, due_at__gt=now)),
        given_up=Count("pk", filter=Q(due_at=None)),
        oldest=Min("due_at", filter=due),
    )
    return [
        Jobs(
            one["kind"],
            one["due"],
            one["running"],
            one["given_up"],
            (now - (one["oldest"] or now)).total_seconds(),
        )
        for one in kinds.order_by("kind")
    ]


def _peers(processes: list[Process]) -> list[Peer]:
    providers = [*Provider.objects.filter(enabled=True).values_list("name", flat=True)]
    names = {
        "connection": Connection.objects.order_by("name").values_list("name", flat=True),
        "provider": providers + [ENVIRONMENT] * bool(settings.INTERLOCK_MODEL),
        "broker": [BROKER] * bool(settings.CELERY_BROKER_URL),
    }
    calls = [call for process in processes for call in process.calls]
    return [_peer(kind, name, calls) for kind in names for name in names[kind]]


def _peer(kind: str, name: str, calls: list[dict[str, str]]) -> Peer:
    own = [call for call in calls if (call["kind"], call["name"]) == (kind, name)]
    worked = max((call.get("worked_at", "") for call in own), default="")
    failed, problem = max(
        ((call.get("failed_at", ""), call.get("problem", "")) for call in own), default=("", "")
    )
    worked_at, failed_at = (datetime.fromisoformat(text) if text else None for text in (worked, failed))
    return Peer(kind, name, worked_at, failed_at, problem)
