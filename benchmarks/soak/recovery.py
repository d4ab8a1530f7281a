"""After the load: letting every request finish, and checking that each process has recovered."""

import time
from collections.abc import Callable
from contextlib import suppress

import redis
from django.utils import timezone

from audit_app.search.indexer import is_behind
from rules_app.gate.case import Case
from rules_app.models import Request

from .checks import stuck
from .deployment import Deployment
from .staff import Staff

Status = Request.Status

TIMEOUT = 180


def finish_open_requests(staff: Staff) -> None:
    """Have staff settle unknown outcomes, and expire the requests that wait for a client that has left.

    Requests that Interlock should finish by itself are not helped.
    """
    give_up = time.monotonic() + TIMEOUT
    while (stuck() or is_behind()) and time.monotonic() < give_up:
        for request in Request.objects.filter(expires_at__gt=timezone.now()):
            if not (
                Case.of(request).instruction.by_console and request.status in (Status.READY, Status.GRANTED)
            ):
                Request.objects.filter(pk=request.pk, status=request.status).update(expires_at=timezone.now())
        for request in Request.objects.filter(status=Status.UNKNOWN):
            if Case.of(request).retry_in is None:
                staff.settle(str(request.pk))
        time.sleep(0.5)


def not_recovered(site: Deployment) -> list[str]:
    problems = [problem for service in site.services for problem in service.problems]
    problems += [f"a {service.role} is down" for service in site.services if not service.is_up()]
    if site.redis:
        broker, workers = redis.Redis.from_url(site.redis.url, socket_timeout=10), site.of_role("worker")
        if not _soon(
            lambda: sum(client["cmd"] == "brpop" for client in broker.client_list()) >= len(workers)
        ):
            problems.append("a worker no longer asks Redis for jobs")
        with broker.monitor() as monitor:
            if not _soon(lambda: "interlock.sweep" in monitor.next_command()["command"]):
                problems.append("the scheduler no longer asks for sweeps")
    return problems


def _soon(condition: Callable[[], bool]) -> bool:
    give_up = time.monotonic() + TIMEOUT / 2
    with suppress(redis.RedisError):
        while time.monotonic() < give_up:
            if condition():
                return True
            time.sleep(0.01)
    return False
