"""Connections that the console answers by itself, for one run. `rules_app/apps.py` fills them in."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

BROWSER = "browser"

# Each takes the run and the path, and gives the value or an `engine.Unavailable`.
LOOKUPS: dict[str, Callable[[UUID | None, str], Any]] = {}
