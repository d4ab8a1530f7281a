"""Fields named by a path, such as `Applicant.Age`, whose values may come nested as in DMN."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..situation import InvalidInput


class Structures:
    """Flattens nested values into fields with dotted names. It is falsy if the rulebook has no such field."""

    def __init__(self, fields: Collection[str]) -> None:
        self._parts: dict[str, list[str]] = {}
        for name in fields:
            for whole in (name[:at] for at, character in enumerate(name) if character == "."):
                if whole not in fields:
                    self._parts.setdefault(whole, []).append(name)

    def __bool__(self) -> bool:
        return bool(self._parts)

    def flatten(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values with each part of a structure under its path. The parts of a null structure are null."""
        flat: dict[str, Any] = {}
        for path, value in self._leaves("", values):
            if path in flat:
                raise InvalidInput(path, "it is given twice, by its path and inside its structure; keep one")
            flat[path] = value
        return flat

    def _leaves(self, prefix: str, values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for name, value in values.items():
            if (path := f"{prefix}{name}") not in self._parts:
                yield path, value
            elif value is None:
                yield from ((part, None) for part in self._parts[path])
            elif isinstance(value, Mapping):
                yield from self._leaves(f"{path}.", value)
            else:
                raise InvalidInput(path, f"expected a map of its parts, as for `{self._parts[path][0]}`")
