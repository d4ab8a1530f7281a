"""Expressions take plain data as it is."""

from typing import Any


def to_cel(value: Any) -> Any:
    return value
