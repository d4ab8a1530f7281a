"""A model's endpoint, and the request options that it accepts, which are learnt from its errors."""

import re
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

MAX_OUTPUT_TOKENS = 4096
REMEMBERED_SECONDS = 3600

_FORMATS = ("json_schema", "json_object", "text")
_OPTIONS = {"temperature": 0, "max_completion_tokens": MAX_OUTPUT_TOKENS}
_ABOUT_FORMAT = re.compile("response.format|json.schema|json.object|structured.output", re.IGNORECASE)


@dataclass(frozen=True)
class Endpoint:
    name: str
    base_url: str
    api_key: str = field(repr=False)
    model: str


@dataclass(frozen=True)
class Dialect:
    """The response format that an endpoint supports, and the options that it has rejected."""

    format: str = _FORMATS[0]
    rejected: frozenset[str] = frozenset()

    def options(self, schema: dict[str, Any] | None) -> dict[str, Any]:
        options: dict[str, Any] = {
            name: value for name, value in _OPTIONS.items() if name not in self.rejected
        }
        if schema and self.format == "json_schema":
            described = {"name": "understanding", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": described}
        elif schema and self.format == "json_object":
            options["response_format"] = {"type": "json_object"}
        return options

    def plainer(self, status: int, error: str, *, with_schema: bool) -> "Dialect | None":
        """A simpler dialect to try after an error, or None if the request's options did not cause it."""
        is_rejection = status in (400, 422)
        if is_rejection and (named := {name for name in _OPTIONS if name in error} - self.rejected):
            return replace(self, rejected=self.rejected | named)
        blames_format = status not in (401, 403, 429) and _ABOUT_FORMAT.search(error)
        if with_schema and (
            (blames_format and self.format != "text") or (is_rejection and self.format == "json_schema")
        ):
            return replace(self, format=_FORMATS[_FORMATS.index(self.format) + 1])
        return None


_learnt: dict[tuple[str, str], tuple[Dialect, float]] = {}


def dialect_of(endpoint: Endpoint) -> Dialect:
    dialect, until = _learnt.get((endpoint.base_url, endpoint.model), (Dialect(), 0))
    return dialect if monotonic() < until else Dialect()


def remember(endpoint: Endpoint, dialect: Dialect) -> None:
    """Stores a dialect that has worked. It expires, since the endpoint may be upgraded."""
    if dialect != dialect_of(endpoint):
        _learnt[endpoint.base_url, endpoint.model] = dialect, monotonic() + REMEMBERED_SECONDS
