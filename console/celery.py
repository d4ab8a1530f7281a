"""The Celery app. A message carries a job's id and nothing else."""

import os
import signal
from typing import Any

from celery import Celery, signals
from kombu.transport import redis

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")

# The sweep announces any job whose message is lost. kombu would put a worker's unstarted messages back as its
# connection closes, and that ends the worker if Redis has gone.
redis.Channel.do_restore = False

_UNDER_NOHUP = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN

app = Celery("interlock")
app.config_from_object("django.conf:settings", namespace="CELERY")


def run_job(job_id: int) -> None:
    from rules_app.worker import runner

    # systemd and a terminal signal every process. Celery's main one stops this one when its job is done.
    before = {stop: signal.signal(stop, lambda *_: None) for stop in (signal.SIGTERM, signal.SIGHUP)}
    try:
        runner.run_job(job_id)
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


def sweep() -> None:
    from rules_app.worker.sweep import sweep_and_start_chores

    sweep_and_start_chores()


def _start_dispatching(**details: Any) -> None:
    from rules_app.models import Process
    from rules_app.worker.dispatch import start_dispatching
    from rules_app.worker.heartbeat import start_beating

    start_dispatching()
    start_beating(Process.Role.WORKER)


def _stop_as_on_sigterm(**details: Any) -> None:
    """Celery would abandon its jobs at a second Ctrl-C, and at SIGHUP either restart or abandon them."""
    signal.signal(signal.SIGINT, signal.getsignal(signal.SIGTERM))
    signal.signal(signal.SIGHUP, signal.SIG_IGN if _UNDER_NOHUP else signal.getsignal(signal.SIGTERM))


def _sign_off(**details: Any) -> None:
    """Mark this process as stopped. A worker's child process exits without running `atexit`."""
    from rules_app.worker.heartbeat import sign_off

    sign_off()


app.task(run_job, name="interlock.run_job")
app.task(sweep, name="interlock.sweep")
signals.worker_ready.connect(_stop_as_on_sigterm)
signals.worker_process_init.connect(_start_dispatching)
signals.worker_process_shutdown.connect(_sign_off)
