"""Connections that the console answers by itself, for one run. `rules_app/apps.py` fills them in."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

BROWSER = "browser"

# Each takes the run and the path, and gives the value or an `engine.Unavailable`.
LOOKUPS: dict[str, Callable[[UUID | None, str], Any]] = {}


def without_page(result: Any) -> Any:
    """Of a browser's page, a past result keeps only the address. Or each step would repeat them all."""
    if (
        not isinstance(result, dict)
        or not isinstance(page := result.get("page"), dict)
        or "elements" not in page
    ):
        return result
    return result | {"page": page.get("url")}
