"""The gaps in an outline, which the guard reports in place of a result that is too large to send."""

import re
from typing import Any

from rules_app import engine

# The guard puts this at the end of a text that it cut, and as an item or a key where it left some out.
_GAP = "[The result could not be sent: it was too large, or the API could not read it.]"
_PATH = re.compile(r"""\bresult\b((?:\.\w+\b(?!\s*\()|\[\d{1,9}\]|\[["']\w+["']\])*)""")


def reads_a_gap(expression: engine.Expression | None, result: Any) -> bool:
    """Whether an expression over `result` might have another value for the whole result."""
    paths = _PATH.findall(expression.source) if expression else ()
    return any(_has_a_gap(result, re.findall(r"\w+", path)) for path in paths)


def _has_a_gap(value: Any, path: list[str]) -> bool:
    if isinstance(value, str):
        return value.endswith(_GAP)
    if isinstance(value, dict):
        if path:
            return _has_a_gap(value[path[0]], path[1:]) if path[0] in value else _GAP in value
        value = list(value.values())
    if not isinstance(value, list):
        return False
    if path and re.fullmatch(r"\d{1,9}", path[0]) and (index := int(path[0])) < len(value):
        return _GAP in value[:index] or _has_a_gap(value[index], path[1:])
    return any(_has_a_gap(item, []) for item in value)
