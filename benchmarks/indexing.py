"""A backlog of requests, indexed by one Celery worker process and by two.

    DATABASE_URL=postgresql:///postgres python benchmarks/indexing.py

It starts `redis-server`. PostgreSQL must run on this Linux machine with no other work, as its processor time
is read from /proc.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from tempfile import TemporaryDirectory

from django.db import connection
from filling import arguments, multiply, size, trail
from processor import backend_of_connection
from serving import family_seconds, free_port, stat

WAITING_FOR_A_LOCK = """
    SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
"""


def make_a_backlog() -> None:
    """All of it is from the last minutes, so that the workers must add to the same tallies."""
    with connection.cursor() as cursor:
        cursor.execute("TRUNCATE audit_app_term, audit_app_tally")
        cursor.execute(
            "UPDATE audit_app_requestsummary "
            "SET stale = TRUE, counted = '', at = now() - random() * interval '5 minutes'"
        )
        cursor.execute("VACUUM ANALYZE audit_app_requestsummary")


def index_with(processes: int, requests: int) -> None:
    from audit_app.search.indexer import is_behind
    from rules_app.models import Job, Process
    from rules_app.store.jobs.queue import enqueue

    make_a_backlog()
    Process.objects.all().delete()
    Job.objects.all().delete()
    command = [sys.executable, "-c", "from console.cli import main; main()", "worker"]
    with subprocess.Popen([*command, f"--concurrency={processes}"], stdout=subprocess.DEVNULL) as worker:
        try:
            while Process.objects.filter(role=Process.Role.WORKER).count() < processes:
                assert worker.poll() is None
                time.sleep(0.1)
            spenders = worker.pid, int(stat(backend_of_connection())[1])
            before, began, waits = list(map(family_seconds, spenders)), time.perf_counter(), []
            enqueue("index", "")
            while is_behind():
                time.sleep(0.1)
                waits += connection.cursor().execute(WAITING_FOR_A_LOCK).fetchone()
            rate = requests / (time.perf_counter() - began)
            workers, database = (
                family_seconds(pid) - then for pid, then in zip(spenders, before, strict=True)
            )
        finally:
            worker.terminate()
    print(
        f"| {processes} | {rate:,.0f} | {1e6 * workers / requests:.0f} | {1e6 * database / requests:.0f} "
        f"| {sum(waits) / len(waits) / processes:.0%} |",
        flush=True,
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--requests", type=size, default=20_000)
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()
    with ExitStack() as stack:
        port, folder = free_port(), stack.enter_context(TemporaryDirectory())
        flags = ["--bind", "127.0.0.1", "--port", str(port), "--dir", folder, "--save", ""]
        redis = stack.enter_context(subprocess.Popen(["redis-server", *flags], stdout=subprocess.DEVNULL))
        stack.callback(redis.terminate)
        os.environ["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{port}"
        stack.enter_context(trail(given.database, given.keep))
        from rules_app.worker.dispatch import start_dispatching

        multiply(given.requests)
        start_dispatching()
        print("| Processes | A second | Workers, µs a request | PostgreSQL, µs | Waiting for a lock |")
        print("|--:|--:|--:|--:|--:|")
        for processes in (1, 2) * given.rounds:
            index_with(processes, given.requests)


if __name__ == "__main__":
    main()
