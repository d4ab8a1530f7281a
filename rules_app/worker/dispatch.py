"""Passes announced jobs to Celery if there is a broker, and otherwise runs them in this process's threads."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from django.conf import settings
from django.db import connection

from rules_app import health, stopping
from rules_app.store.jobs.queue import announcers

from .runner import run_job

BROKER = "Redis"
RUN_TASK = "interlock.run_job"
# Several jobs may wait on a model for minutes, and must not hold up a retry or a canary's check.
THREADS = 12
# While no worker is up, the sweep's repeated announcements would otherwise fill the broker's memory.
MAX_IN_BROKER = 2000

logger = logging.getLogger(__name__)


def start_dispatching() -> None:
    """Starts the threads. If their queue is full, an announcement is dropped until the next sweep."""
    waiting: queue.Queue[int] = queue.Queue(1000)

    def announce(job_id: int) -> None:
        with suppress(queue.Full):
            waiting.put_nowait(job_id)

    handlers = [_send] if settings.CELERY_BROKER_URL else [_run] * THREADS
    busy = [threading.Lock() for _ in handlers]
    for work, lock in zip(handlers, busy, strict=True):
        threading.Thread(target=_drain, args=(waiting, work, lock), name="jobs", daemon=True).start()
    announcers[:] = [announce]
    # Python's thread pools, which resolve host names, close before `atexit` runs. They use this hook too, and
    # it runs the latest first.
    import_module("concurrent.futures.thread")
    threading._register_atexit(_finish, busy)  # type: ignore[attr-defined]


def _finish(busy: list[threading.Lock]) -> None:
    """At exit, waits for requests and actions, and a while for jobs. A job that is cut off is restarted."""
    stopping.asked.set()
    deadline = time.monotonic() + settings.INTERLOCK_ACTION_SECONDS + 1
    for lock in busy:
        lock.acquire(timeout=max(0, deadline - time.monotonic()))
    stopping.wait_for_work()


def _drain(waiting: queue.Queue[int], work: Callable[[int], None], busy: threading.Lock) -> None:
    while True:
        job_id = waiting.get()
        try:
            with busy:
                if not stopping.asked.is_set():
                    work(job_id)
        except Exception as error:
            logger.warning("Job %d has to wait for the next sweep: %s", job_id, type(error).__name__)


def _run(job_id: int) -> None:
    try:
        run_job(job_id)
    finally:
        connection.close()


def _send(job_id: int) -> None:
    try:
        _publish(job_id)
    except Exception:
        health.note_call("broker", BROKER, "did not take a job")
        raise
    health.note_call("broker", BROKER)


def _publish(job_id: int) -> None:
    with _celery().connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        waiting = broker.default_channel.queue_declare(settings.CELERY_TASK_DEFAULT_QUEUE).message_count
        if waiting < MAX_IN_BROKER:
            _celery().send_task(RUN_TASK, [job_id], connection=broker, retry=False, expires=60)


@cache
def _celery() -> Any:
    from celery import Celery

    app = Celery(set_as_current=False)
    app.config_from_object("django.conf:settings", namespace="CELERY")
    return app
