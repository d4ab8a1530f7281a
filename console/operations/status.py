"""The installation's health, for the Status page and for Prometheus."""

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
    """The jobs of one kind. `lag` is how many seconds the oldest due job has waited."""

    kind: str
    due: int
    running: int
    given_up: int
    lag: float


@dataclass(frozen=True)
class Peer:
    """A connection, a model provider or the broker, with the result of the latest calls to it."""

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
        workers = [process for process in self.processes if process.role == Process.Role.WORKER]
        found = ["No worker is running, so jobs wait."] * bool(settings.CELERY_BROKER_URL and not workers)
        found += [
            f"A job ({job.kind}) is {job.lag:,.0f} s late." for job in self.jobs if job.lag > LATE_SECONDS
        ]
        found += [f"A job ({job.kind}) was given up. The log says why." for job in self.jobs if job.given_up]
        found += [f"The {peer.kind} {peer.name} {peer.problem}." for peer in self.peers if peer.is_failing]
        if self.paused:
            found.append(f"Paused, in whole or in part: {'; '.join(agent.name for agent in self.paused)}")
        if self.verification and self.verification.problems:
            found.append("The record failed its last verification.")
        return found


def read_status() -> Status:
    now, known = timezone.now(), list(Process.objects.order_by("role", "name"))
    alive = [process for process in known if is_alive(process)]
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
    rows = kinds.order_by("kind").values_list("kind", "due", "running", "given_up", "oldest")
    return [
        Jobs(kind, waiting, running, given_up, (now - (oldest or now)).total_seconds())
        for kind, waiting, running, given_up, oldest in rows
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
    failures = ((call.get("failed_at", ""), call.get("problem", "")) for call in own)
    failed, problem = max(failures, default=("", ""))
    worked_at, failed_at = (datetime.fromisoformat(text) if text else None for text in (worked, failed))
    return Peer(kind, name, worked_at, failed_at, problem)
