"""Actions that run Python functions. A rulebook names a registered handler, never an import path.

A handler is called as `handler(params, idempotency_key)`, and returns JSON data. If it raises anything
other than `NotDone`, the action's outcome is unknown.
"""

from collections.abc import Callable
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from django.conf import settings

ENTRY_POINTS = "interlock.actions"

Handler = Callable[[dict[str, Any], str], Any]


class NotDone(Exception):
    """Raised by a handler that certainly had no effect."""


def find_handler(name: str) -> Handler | None:
    if registered := settings.INTERLOCK_HANDLERS.get(name):
        handler: Handler = resolve_name(registered)
        return handler
    return next((point.load() for point in entry_points(group=ENTRY_POINTS, name=name)), None)
