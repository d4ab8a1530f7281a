"""The application that `interlock serve` runs in each of its processes."""

import os
import re
import threading
from collections.abc import Callable
from importlib import import_module
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.cache import close_caches
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections

from rules_app import stopping

from .server.connection_pool import ConnectionPool
from .server.one_core import on_one_core
from .server.stopping import die_with_the_parent, handle_the_first_stop_signal
from .startup import collect_garbage_less_often, loading

_BOUNDARY = re.compile(r';\s*boundary=(?:"[^"]*"|[^;]*)', re.IGNORECASE)
_PROBES = ("/healthz", "/metrics")


def application() -> Callable[..., Any]:
    collect_garbage_less_often()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
    with loading():
        handler = get_wsgi_application()
        import_module(settings.ROOT_URLCONF)
    from rules_app.assistants.conversations.warm_up import warm_up_for_recent_turns
    from rules_app.models import Process
    from rules_app.worker.dispatch import start_dispatching
    from rules_app.worker.heartbeat import start_beating
    from rules_app.worker.sweep import sweep_forever

    # The pool looks after its connections, and there is no cache to close.
    for signal_of_django in (request_started, request_finished):
        signal_of_django.disconnect(close_old_connections)
    request_finished.disconnect(close_caches)
    handle_the_first_stop_signal()
    start_dispatching()
    start_beating(Process.Role.SERVER)
    threading.Thread(target=sweep_forever, name="sweep", daemon=True).start()
    die_with_the_parent()
    warm_up_for_recent_turns()
    # Granian waits only for the requests whose callers are still connected.
    return on_one_core(stopping.uninterrupted()(_normalize_requests(ConnectionPool(handler))))


def _normalize_requests(application: Callable[..., Any]) -> Callable[..., Any]:
    """WSGI middleware that fixes a request's charset, host and length before Django reads it."""

    def normalized(environ: dict[str, Any], start_response: Callable[..., Any]) -> Any:
        path, kind = environ["PATH_INFO"], environ.get("CONTENT_TYPE", "")
        if ";" in kind:
            # Force UTF-8. Django would accept any Python codec, and some fail or produce surrogates.
            environ["CONTENT_TYPE"] = kind.partition(";")[0] + "".join(_BOUNDARY.findall(kind)[:1])
        if path in _PROBES:
            # A load balancer and Prometheus call each machine by a name of its own.
            environ["HTTP_HOST"] = "localhost"
        if path.startswith("/api/") and not environ.get("CONTENT_LENGTH"):
            # Django would treat a chunked body as empty.
            body = environ["wsgi.input"].read(settings.INTERLOCK_BODY_BYTES + 1)
            environ |= {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        return application(environ, start_response)

    return normalized
