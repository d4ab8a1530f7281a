"""`interlock serve`: the console and the API."""

import argparse
import multiprocessing
import os
import socket

from . import CommandFailed, Subparsers, console_database

# The most requests that one process handles at once. Threads start on demand, and most are only waiting.
THREADS = 512
# By default glibc creates eight heaps per core, and each stays as large as its peak.
MALLOC = {"MALLOC_ARENA_MAX": "2"}


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("serve")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
    parser.add_argument("--workers", type=int, default=1, help="number of server processes (default: 1)")
    parser.add_argument("--examples", action="store_true", help="load the examples and run their demo shops")
    parser.add_argument("--demo", action="store_true", help="add an agent with a history to investigate")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if not 0 < options.port < 65536 or options.workers < 1:
        raise CommandFailed("--port takes 1 to 65535, and --workers at least 1", 2)
    _check_free(options.host, options.port)
    with console_database() as actor:
        from django.db import connections

        from console.startup import first_run

        password = first_run.set_up(actor=actor, examples=options.examples, demo=options.demo)
        connections.close_all()
    host = f"[{options.host}]" if ":" in options.host else options.host
    lines = [f"Interlock is starting at http://{host}:{options.port}/"]
    if password:
        lines += [f"Username: {first_run.ADMINISTRATOR}", f"Password: {password}"]
    else:
        lines.append("For a lost password, run: interlock user password USERNAME")
    print("\n".join(lines), flush=True)
    _serve(options)
    return 0


def _check_free(host: str, port: int) -> None:
    """Fail if the port is in use. Granian would silently share it."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise CommandFailed(
            f"cannot listen on {host}:{port}: {reason}. Choose another with --port."
        ) from None


def _serve(options: argparse.Namespace) -> None:
    from django.conf import settings
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    from console.server.stopping import before_starting_processes, handle_the_first_stop_signal

    handle_the_first_stop_signal()
    os.environ.update(MALLOC | dict(os.environ))
    # This process may have threads by now, so forking it is unsafe.
    multiprocessing.set_start_method("spawn", force=True)
    server = Granian(
        "console.wsgi:application",
        factory=True,
        interface=Interfaces.WSGI,
        address=options.host,
        port=options.port,
        workers=options.workers,
        blocking_threads=THREADS,
        websockets=False,
        respawn_failed_workers=True,
        # Long enough for a turn with its action, and then for a job's action.
        workers_kill_timeout=round(
            settings.INTERLOCK_TURN_SECONDS + 2 * settings.INTERLOCK_ACTION_SECONDS + 15
        ),
        log_level=LogLevels.error,
    )
    server.on_startup(before_starting_processes())
    server.serve()
