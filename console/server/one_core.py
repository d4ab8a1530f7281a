"""Keeping the threads that answer the gate's calls on one core at a time.

Only one thread of a process runs Python at a time. Linux still spreads the threads over its cores, so at
each of a call's many short waits the interpreter moves to a core whose cache is cold.
"""

import os
import re
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

# After this long one call runs freely, and the rest follow to where Linux put it: an idle core, if any is.
SECONDS_ON_A_CORE = 0.5

# Other requests may spend long in SQLite or in hashing a password, which can use a second core.
_SHORT_CALL = re.compile(r"/api/.+/(?:decisions|claim|confirm|executions)")


def on_one_core(application: Callable[..., Any]) -> Callable[..., Any]:
    """WSGI middleware. It does nothing where the system does not let a thread choose its core."""
    if sys.platform != "linux":
        return application
    chosen, kept_until = set[int](), 0.0

    def free_new_thread(*_: object) -> None:
        """Runs once as a thread starts. It would inherit the one core, and pass that on to a browser."""
        sys.setprofile(None)
        _run_on(set())

    def respond(environ: dict[str, Any], start_response: Callable[..., Any]) -> Any:
        nonlocal chosen, kept_until
        is_short, now = _SHORT_CALL.fullmatch(environ["PATH_INFO"]), time.monotonic()
        if chooses := is_short and now >= kept_until:
            kept_until = now + SECONDS_ON_A_CORE
        _run_on(chosen if is_short and not chooses else set())
        response = application(environ, start_response)
        if chooses:
            with suppress(OSError):
                chosen = {_present_core()}
        return response

    threading.setprofile(free_new_thread)
    return respond


def _run_on(cores: set[int]) -> None:
    """Move this thread to `cores`. If the process may use none of them, it gets all that the process may.

    Those are the main thread's, which answers no calls. `taskset` can change them while the server runs.
    """
    with suppress(OSError):
        allowed = os.sched_getaffinity(os.getpid())
        os.sched_setaffinity(0, cores & allowed or allowed)


def _present_core() -> int:
    return int(Path("/proc/thread-self/stat").read_bytes().rpartition(b")")[2].split()[36])
