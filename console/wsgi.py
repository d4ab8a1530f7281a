"""The application that `interlock serve` runs in each of its processes."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from .server.connection_pool import Seats
from .server.intake import intake


def application() -> Callable[..., Any]:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
    handler = get_wsgi_application()
    from rules_app.models import Process
    from rules_app.worker.dispatch import start_dispatching
    from rules_app.worker.heartbeat import start_beating
    from rules_app.worker.sweep import sweep_forever

    start_dispatching()
    start_beating(Process.Role.SERVER)
    threading.Thread(target=sweep_forever, name="sweep", daemon=True).start()
    threading.Thread(target=_stop_with_parent, name="parent", daemon=True).start()
    # What is loaded by now stays, so no request need wait while the collector looks through it.
    import_module(settings.ROOT_URLCONF)
    gc.freeze()
    gc.set_threshold(10_000)  # With the default of 700, it runs in every request.
    return intake(Seats(handler))


def _stop_with_parent() -> None:
    """A worker that outlived a killed `serve` would keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGKILL)
