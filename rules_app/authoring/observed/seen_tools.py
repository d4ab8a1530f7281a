"""Tool definitions worked out from observed calls, and a draft of them. Neither has a call's values."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q

from audit_app.recording.masks import MASKED
from rules_app import engine
from rules_app.authoring.imports.pushes import Drafted, draft_tools
from rules_app.authoring.replay.masked_values import is_hidden
from rules_app.authoring.replay.recorded import decisions_of
from rules_app.errors import Refused
from rules_app.formats import tools
from rules_app.models import Agent
from rules_app.store.versions import Data, rulebook_of

from .traffic import observed_calls

# How many of a tool's latest calls are read.
SAMPLE = 500
MAX_DEPTH = 6

_TYPES = {str: "string", bool: "boolean", int: "number", Decimal: "number", list: "array", dict: "object"}
# A key that is not like this may be data, as in a map by customer or by date.
_PROPERTY = re.compile(r"[A-Za-z][A-Za-z_]{0,60}[0-9]?")


@dataclass(frozen=True)
class SeenTool:
    name: str
    calls: int
    failed: int

    @property
    def always_failed(self) -> bool:
        """If so, the model may have made the tool up."""
        return self.failed == self.calls


def new_tools(agent: Agent, since: datetime) -> list[SeenTool]:
    """The tools that were called and that the live version does not know, the most used first."""
    live = rulebook_of(agent.live)
    known = {
        *live.intent_names,
        *live.catalog.aliases,
        *(one.spec.tool for one in live.catalog.actions.values()),
    }
    rows = observed_calls(agent).filter(at__gte=since).exclude(intent__in=known | {""})
    by_tool = rows.exclude(intent__contains="[masked:").values_list("intent")
    counted = by_tool.annotate(calls=Count("pk"), failed=Count("pk", filter=Q(status="failed")))
    return [SeenTool(*values) for values in counted.order_by("-calls", "intent")[: tools.MAX_ADDED]]


def draft_seen_tools(*, agent: Agent, user: Any, names: Collection[str], since: datetime) -> Drafted:
    """Makes a draft of the live version plus those of the new tools that are named."""
    chosen = [tool.name for tool in new_tools(agent, since) if tool.name in names]
    if not chosen:
        raise Refused("Tick at least one tool that the live version does not have.")
    definitions = [
        {"name": name, "inputSchema": _object_of(_arguments(agent, name, since))} for name in chosen
    ]
    try:
        offered = tools.read_tools(engine.dump_json({"tools": definitions}).encode()).tools
    except engine.InvalidValue as error:
        raise Refused(f"No draft was made: {error}.") from None
    origin = "the tools that were observed"
    return draft_tools(agent=agent, offered=offered, actor=user.username, origin=origin, editors=[user])


def _arguments(agent: Agent, tool: str, since: datetime) -> list[Data]:
    """The arguments of the tool's latest calls. Those that worked show best what the tool takes."""
    rows = (
        observed_calls(agent).filter(at__gte=since, intent=tool).order_by("-at").values_list("pk", flat=True)
    )
    ids = list(rows.filter(status="succeeded")[:SAMPLE]) or list(rows[:SAMPLE])
    records = (one for one in decisions_of(agent, ids) if not one.fault)
    return [
        _typed(*(data["proposed"]["arguments"] for data in (one.event.data, one.data))) for one in records
    ]


def _typed(recorded: Any, original: Any) -> Any:
    """The value on record, with each masked number or flag restored for its type. Masked keys stay masked."""
    if isinstance(recorded, dict):
        return {key: _typed(value, original.get(key, value)) for key, value in recorded.items()}
    if isinstance(recorded, list):
        return [_typed(*pair) for pair in zip(recorded, original, strict=True)]
    return original


def _schema_of(values: Sequence[Any], depth: int) -> Data:
    """A JSON Schema that all the values fit. Whole numbers count as numbers, as the next may have cents."""
    legible = [value for value in values if not (isinstance(value, str) and MASKED.fullmatch(value))]
    kinds = sorted({_TYPES[type(value)] for value in legible if value is not None})
    if not kinds:
        return {}
    schema: Data = {"type": kinds + ["null"] * (None in legible)}
    if depth < MAX_DEPTH:
        if items := [item for value in legible if isinstance(value, list) for item in value]:
            schema["items"] = _schema_of(items, depth + 1)
        objects = [value for value in legible if isinstance(value, dict)]
        if any(objects) and all(_PROPERTY.fullmatch(key) for one in objects for key in one):
            schema = _object_of(objects, depth) | schema
    return schema


def _object_of(objects: Sequence[Data], depth: int = 0) -> Data:
    """A property is required if every one of the objects has it."""
    given = defaultdict(list)
    for key, value in (pair for one in objects for pair in one.items() if not is_hidden(pair[0])):
        given[key].append(value)
    return {
        "type": "object",
        "properties": {key: _schema_of(values, depth + 1) for key, values in given.items()},
        "required": [key for key, values in given.items() if len(values) == len(objects)],
    }
