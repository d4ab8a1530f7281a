"""What a request needs before Django reads it."""

import re
from collections.abc import Callable
from io import BytesIO
from typing import Any

from django.conf import settings

_BOUNDARY = re.compile(r';\s*boundary=(?:"[^"]*"|[^;]*)', re.IGNORECASE)
_PROBES = ("/healthz", "/metrics")


def intake(application: Callable[..., Any]) -> Callable[..., Any]:
    """WSGI middleware."""

    def taking(environ: dict[str, Any], start_response: Callable[..., Any]) -> Any:
        path, kind = environ["PATH_INFO"], environ.get("CONTENT_TYPE", "")
        if ";" in kind:
            # All text is UTF-8. Django would take any of Python's codecs, and some fail or give surrogates.
            environ["CONTENT_TYPE"] = kind.partition(";")[0] + "".join(_BOUNDARY.findall(kind)[:1])
        if path in _PROBES:
            # A load balancer and Prometheus call each machine by a name of its own.
            environ["HTTP_HOST"] = "localhost"
        if path.startswith("/api/") and not environ.get("CONTENT_LENGTH"):
            # Django would take a body that comes in chunks for an empty one.
            body = environ["wsgi.input"].read(settings.INTERLOCK_BODY_BYTES + 1)
            environ |= {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        return application(environ, start_response)

    return taking
