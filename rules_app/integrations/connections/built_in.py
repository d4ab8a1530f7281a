"""Connections that Interlock answers itself, within one run. `rules_app/apps.py` registers them."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from rules_app import engine

BROWSER = engine.BROWSER

# Each takes the run's id and the path, and returns the value or an `engine.Unavailable`.
LOOKUPS: dict[str, Callable[[UUID | None, str], Any]] = {}


def without_page(result: Any) -> Any:
    """Reduces the browser page in a past result to its address, so steps do not repeat every page."""
    page = result.get("page") if isinstance(result, dict) else None
    if not isinstance(page, dict) or "elements" not in page:
        return result
    return result | {"page": page.get("url")}
