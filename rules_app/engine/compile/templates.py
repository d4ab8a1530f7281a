"""Text and URL paths with `{field}` placeholders. A value is only ever inserted, never interpreted."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import quote as percent_encode
from urllib.parse import unquote

from ..cel.expressions import follow
from ..parse.values import show_value
from ..problems import InvalidValue, quote, unknown

NO_VALUE = "—"
MAX_PATH_VALUE_LENGTH = 1000

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{\s*(\w[\w .\-]*?)\s*\}")


class Template:
    """Text with placeholders.

    Each of `names` may stand alone in braces. Each of `maps` may also be followed by keys, as in
    `{result.id}`.
    """

    def __init__(self, source: str, names: Collection[str], maps: Collection[str] = ()) -> None:
        self.source = source
        self._paths = {text: _resolve(text, names, maps) for text in placeholders(source)}
        self.reads = tuple(dict.fromkeys(path[0] for path in self._paths.values()))
        self.fields = tuple(name for name in self.reads if name in names or name != "result")

    def render(self, values: Mapping[str, Any]) -> str:
        return self._fill(values, lambda name, value: NO_VALUE if value is None else show_value(value))

    def _fill(self, values: Mapping[str, Any], write: Callable[[str, Any], str]) -> str:
        def replace(found: re.Match[str]) -> str:
            return write(found[1], follow(values, self._paths[found[1]])) if found[1] else found[0][0]

        return _PLACEHOLDER.sub(replace, self.source)


class PathTemplate(Template):
    """A URL path on a connection. An inserted value can neither leave its segment nor choose a host."""

    def __init__(self, source: str, names: Collection[str], maps: Collection[str] = ()) -> None:
        super().__init__(source, names, maps)
        fixed = _PLACEHOLDER.sub(lambda found: "x" if found[1] else found[0], source)
        if not fixed.startswith("/") or fixed.startswith("//"):
            raise InvalidValue(
                f"{quote(source)} must start with a single `/`; the host comes from the connection"
            )
        if re.search(r"[\s\\#{}]|%(?![0-9A-Fa-f]{2})", fixed) or not fixed.isprintable():
            raise InvalidValue(
                f"{quote(source)} holds a space, `\\`, `#`, or a stray `%` or brace; encode it"
            )
        if _has_dot_segment(unquote(fixed.partition("?")[0])):
            raise InvalidValue(f"{quote(source)} holds a `.` or `..` segment; write the path out")

    def has_null(self, values: Mapping[str, Any]) -> bool:
        return any(follow(values, path) is None for path in self._paths.values())

    def render(self, values: Mapping[str, Any]) -> str:
        return self._fill(values, _segment)


def placeholders(source: str) -> list[str]:
    return [found[1] for found in _PLACEHOLDER.finditer(source) if found[1]]


def rename_placeholders(source: str, old: str, new: str) -> str:
    def replace(found: re.Match[str]) -> str:
        text = found[1] or ""
        return f"{{{new}{text.removeprefix(old)}}}" if f"{text}.".startswith(f"{old}.") else found[0]

    return _PLACEHOLDER.sub(replace, source)


def _resolve(text: str, names: Collection[str], maps: Collection[str]) -> tuple[str, ...]:
    if text in names:
        return (text,)
    if text.split(".")[0] in maps:
        return tuple(text.split("."))
    raise InvalidValue(unknown("placeholder", text, [*names, *maps]))


def _segment(name: str, value: Any) -> str:
    if isinstance(value, list | dict):
        raise InvalidValue(f"{name} is {quote(value)}, which cannot stand in a path")
    text = show_value(value)
    # Some servers decode a path, even twice, before they resolve its dots.
    if not 0 < len(text) <= MAX_PATH_VALUE_LENGTH or any(map(_has_dot_segment, (text, unquote(text)))):
        raise InvalidValue(f"{name} is {quote(text)}, which cannot stand in a path")
    return percent_encode(text, safe="")


def _has_dot_segment(path: str) -> bool:
    return any(segment.partition(";")[0] in (".", "..") for segment in re.split(r"[/\\]", path))
