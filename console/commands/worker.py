"""`interlock worker` and `interlock scheduler`: Celery's two processes."""

import argparse

from . import CommandFailed, Subparsers, console_database


def add_parser(commands: Subparsers) -> None:
    worker = commands.add_parser("worker")
    worker.add_argument("--concurrency", type=int, default=2, help="jobs to run at once (default: 2)")
    worker.set_defaults(run=run_worker)
    scheduler = commands.add_parser("scheduler")
    scheduler.set_defaults(run=run_scheduler)


def run_worker(options: argparse.Namespace) -> int:
    return _celery("worker", f"--concurrency={options.concurrency}", "--without-gossip", "--without-mingle")


def run_scheduler(options: argparse.Namespace) -> int:
    # The schedule is fixed, so it needs no file.
    return _celery("beat", "--scheduler=celery.beat:Scheduler")


def _celery(*arguments: str) -> int:
    with console_database():
        from django.conf import settings
        from django.db import connections

        connections.close_all()
    if not settings.CELERY_BROKER_URL:
        raise CommandFailed(
            "CELERY_BROKER_URL is not set. Without a broker, `serve` runs the jobs itself.", 2
        )
    from click import Abort

    from console.celery import app

    try:
        return int(app.start(["--quiet"] * (settings.INTERLOCK_LOG_FORMAT == "json") + list(arguments)) or 0)
    except Abort:
        raise KeyboardInterrupt from None
