"""Getting jobs run from this process: by Celery where there is a broker, else by its own threads."""

import logging
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from django.conf import settings
from django.db import close_old_connections

from rules_app.jobs.queue import announcers

from .running import run_job

RUN_TASK = "interlock.run_job"
THREADS = 4

logger = logging.getLogger(__name__)


def start_dispatching() -> None:
    """An announcement that does not fit in the queue is dropped. The sweep repeats it."""
    waiting: queue.Queue[int] = queue.Queue(1000)

    def announce(job_id: int) -> None:
        with suppress(queue.Full):
            waiting.put_nowait(job_id)

    for work in [_send] if settings.CELERY_BROKER_URL else [_run] * THREADS:
        threading.Thread(target=_drain, args=(waiting, work), name="jobs", daemon=True).start()
    announcers[:] = [announce]


def _drain(waiting: queue.Queue[int], work: Callable[[int], None]) -> None:
    while True:
        job_id = waiting.get()
        try:
            work(job_id)
        except Exception as error:
            logger.warning("Job %d has to wait for the next sweep: %r", job_id, error)


def _run(job_id: int) -> None:
    close_old_connections()
    run_job(job_id)


def _send(job_id: int) -> None:
    with _celery().connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        _celery().send_task(RUN_TASK, [job_id], connection=broker, retry=False, expires=60)


@cache
def _celery() -> Any:
    from celery import Celery

    app = Celery(set_as_current=False)
    app.config_from_object("django.conf:settings", namespace="CELERY")
    return app
