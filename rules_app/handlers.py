"""Python actions. A rulebook names a handler that the operator registered, never an import path.

A handler is called as `handler(params, idempotency_key)`, and returns JSON data. Any exception but
`NotDone` leaves its outcome unknown.
"""

from collections.abc import Callable
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from django.conf import settings

ENTRY_POINTS = "interlock.actions"

Handler = Callable[[dict[str, Any], str], Any]


class NotDone(Exception):
    """Raised by a handler that surely had no effect."""


def find_handler(name: str) -> Handler | None:
    if registered := settings.INTERLOCK_HANDLERS.get(name):
        handler: Handler = resolve_name(registered)
        return handler
    return next((point.load() for point in entry_points(group=ENTRY_POINTS, name=name)), None)
