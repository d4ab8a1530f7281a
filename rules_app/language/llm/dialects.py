"""The parameters that an endpoint accepts. They start from its preset, and are corrected by its errors."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from .endpoints import Endpoint
from .faults import Fault
from .presets import ROOM_TO_THINK, USUAL_ROOM
from .schema import Schema

REMEMBERED_SECONDS = 3600
MOST_ROOM = 65_536
GROWTH = 8

_REASONS_AT_LENGTH = re.compile(r"(^|/)(o\d|gpt-[5-9])", re.IGNORECASE)
_NEVER_REASONS = re.compile(r"(^|/)(chat)?gpt-[34]", re.IGNORECASE)
# These can repeat themselves for ever at temperature 0.
_MAY_LOOP = re.compile("qwen|qwq|deepseek", re.IGNORECASE)
_LOOSE_TEMPERATURE = 0.6

_ABOUT_FORMAT = re.compile("response.?format|schema|json.object|json.mode|structured.output|grammar")
_ABOUT_CAP = re.compile("max.?(completion|output|new)?.?tokens|in the completion|output tokens")
_TOO_MANY = re.compile("too (large|high)|at most|less than|range|exceed|maximum|greater|<=| > ")
_NO_SYSTEM_ROLE = re.compile("support 'system'|system (role|message)s? .*not|developer instruction")


@dataclass(frozen=True)
class Dialect:
    """How to ask one endpoint. The first of `formats` and of `cap_names` is used.

    `room` is the token cap, which is not sent if `cap_names` is empty. `extras` are the parameters that
    Interlock chose to add, and so may take away again.
    """

    formats: tuple[str, ...]
    cap_names: tuple[str, ...]
    room: int
    temperature: float | None
    extras: Mapping[str, Any]
    has_system_role: bool = True
    rejected: frozenset[str] = frozenset()

    @property
    def is_strict(self) -> bool:
        return self.formats[0] == "json_schema"

    def request(
        self, endpoint: Endpoint, instructions: str, messages: list[dict[str, str]], schema: Schema | None
    ) -> dict[str, Any]:
        opening = [{"role": "system", "content": instructions}]
        if not self.has_system_role:
            opening = [{"role": "user", "content": instructions}, {"role": "assistant", "content": "OK."}]
        body = {
            "model": endpoint.model,
            "messages": [*opening, *messages],
            "temperature": self.temperature,
            **dict.fromkeys(self.cap_names[:1], self.room),
            **self.extras,
            **endpoint.options.extra_body,
        }
        if schema and self.is_strict:
            described = {"name": "understanding", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        elif schema and self.formats[0] == "json_object":
            body["response_format"] = {"type": "json_object"}
        return {name: value for name, value in body.items() if value is not None}

    def corrected(self, fault: Fault) -> "Dialect | None":
        """The dialect without the parameter that an error names, or None if it names none."""
        words = fault.words
        if not fault.is_rejection:
            return None
        if self.cap_names and _ABOUT_CAP.search(words) and _TOO_MANY.search(words):
            return replace(self, cap_names=())  # The model's own limit is lower, and applies without ours.
        if self.cap_names and self.cap_names[0] in words:
            return replace(self, cap_names=self.cap_names[1:])
        if self.temperature is not None and "temperature" in words:
            return replace(self, temperature=None)
        if named := {name for name in self.extras if name.removesuffix("_kwargs") in words}:
            kept = {name: value for name, value in self.extras.items() if name not in named}
            return replace(self, extras=kept, rejected=self.rejected | named)
        if "enable_thinking" in words and "enable_thinking" not in self.rejected:
            return replace(self, extras={**self.extras, "enable_thinking": False})
        if self.has_system_role and _NO_SYSTEM_ROLE.search(words):
            return replace(self, has_system_role=False)
        return None

    def plainer(self, fault: Fault) -> "Dialect | None":
        """The dialect with the next response format, if the format may have caused the error."""
        is_suspect = blames_format(fault) or (fault.is_rejection and not fault.reason and self.is_strict)
        return replace(self, formats=self.formats[1:]) if is_suspect and self.formats[1:] else None

    def roomier(self, endpoint: Endpoint) -> "Dialect | None":
        """The dialect to try after a cut-off answer. An administrator's own cap is never raised."""
        if endpoint.options.token_cap or not self.cap_names or self.room >= MOST_ROOM:
            return None
        # The model may have been in a loop, which more room alone would only make longer.
        is_greedy = self.temperature == 0 and endpoint.options.temperature is None
        temperature = _LOOSE_TEMPERATURE if is_greedy else self.temperature
        return replace(self, room=min(self.room * GROWTH, MOST_ROOM), temperature=temperature)


def blames_format(fault: Fault) -> bool:
    return not fault.reason and fault.status not in (401, 403) and bool(_ABOUT_FORMAT.search(fault.words))


def _first_dialect(endpoint: Endpoint) -> Dialect:
    preset, options = endpoint.preset, endpoint.options
    room, temperature = preset.room, preset.temperature
    if _REASONS_AT_LENGTH.search(endpoint.model):
        room, temperature = ROOM_TO_THINK, None
    elif _NEVER_REASONS.search(endpoint.model):
        room = USUAL_ROOM
    elif _MAY_LOOP.search(endpoint.model):
        temperature = _LOOSE_TEMPERATURE
    if options.temperature is not None:
        temperature = None if options.temperature == "none" else options.temperature
    return Dialect(
        preset.formats, preset.cap_names, options.token_cap or room, temperature, preset.extra_body
    )


# What has worked, and until when it is trusted, since an endpoint may be upgraded. Parameters are kept for
# the endpoint. A format is kept for one schema only, so that one agent's trouble never affects another.
_learnt: dict[tuple[str, ...], tuple[Dialect, float]] = {}


def dialect_of(endpoint: Endpoint, schema: Schema | None) -> Dialect:
    first = _first_dialect(endpoint)
    formats = (_recall(_key(endpoint, json.dumps(schema))) or first).formats
    return replace(_recall(_key(endpoint)) or first, formats=formats)


def remember(
    endpoint: Endpoint, schema: Schema | None, dialect: Dialect, tokens_used: int, *, with_format: bool
) -> None:
    """Stores a dialect that has worked. More room is kept only if the answer needed it."""
    known = dialect_of(endpoint, schema)
    lasting = replace(
        dialect,
        formats=known.formats,
        room=dialect.room if tokens_used > known.room else known.room,
        temperature=None if dialect.temperature is None else known.temperature,
    )
    if tokens_used > dialect.room and dialect.cap_names[:1] == ("max_completion_tokens",):
        lasting = replace(lasting, cap_names=("max_tokens", "max_completion_tokens"))  # It ignored the cap.
    until = monotonic() + REMEMBERED_SECONDS
    if lasting != known:
        _learnt[_key(endpoint)] = lasting, until
    if with_format and dialect.formats != known.formats:
        _learnt[_key(endpoint, json.dumps(schema))] = dialect, until


def _key(endpoint: Endpoint, *more: str) -> tuple[str, ...]:
    return endpoint.base_url, endpoint.model, repr(endpoint.options), *more


def _recall(key: tuple[str, ...]) -> Dialect | None:
    dialect, until = _learnt.get(key, (None, 0))
    return dialect if monotonic() < until else None
