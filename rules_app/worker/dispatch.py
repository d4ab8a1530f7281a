"""Getting jobs run from this process: by Celery where there is a broker, else by its own threads."""

import atexit
import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connection

from rules_app import health
from rules_app.store.jobs.queue import announcers

from .runner import run_job

BROKER = "Redis"
RUN_TASK = "interlock.run_job"
# Several may wait on a model for minutes, and a retry or a canary's check must not wait for them.
THREADS = 12
# While no worker is up, the sweep's repeats would otherwise fill the broker's memory.
MOST_IN_BROKER = 2000

logger = logging.getLogger(__name__)


def start_dispatching() -> None:
    """An announcement that does not fit in the queue is dropped. The sweep repeats it."""
    waiting: queue.Queue[int] = queue.Queue(1000)

    def announce(job_id: int) -> None:
        with suppress(queue.Full):
            waiting.put_nowait(job_id)

    works = [_send] if settings.CELERY_BROKER_URL else [_run] * THREADS
    busy, stopping = [threading.Lock() for _ in works], threading.Event()
    for work, lock in zip(works, busy, strict=True):
        threading.Thread(
            target=_drain, args=(waiting, work, lock, stopping), name="jobs", daemon=True
        ).start()
    announcers[:] = [announce]
    atexit.register(_finish, busy, stopping)


def _finish(busy: list[threading.Lock], stopping: threading.Event) -> None:
    """Let an action that is being sent end. A longer job is taken up again once its lease has run out."""
    stopping.set()
    deadline = time.monotonic() + settings.INTERLOCK_ACTION_SECONDS + 1
    for lock in busy:
        lock.acquire(timeout=max(0, deadline - time.monotonic()))


def _drain(
    waiting: queue.Queue[int], work: Callable[[int], None], busy: threading.Lock, stopping: threading.Event
) -> None:
    while True:
        job_id = waiting.get()
        try:
            with busy:
                if not stopping.is_set():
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
        if waiting < MOST_IN_BROKER:
            _celery().send_task(RUN_TASK, [job_id], connection=broker, retry=False, expires=60)


@cache
def _celery() -> Any:
    from celery import Celery

    app = Celery(set_as_current=False)
    app.config_from_object("django.conf:settings", namespace="CELERY")
    return app
