"""Tool definitions worked out from observed calls, and a draft of them. Neither has a call's values."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any

from django.db.models import Count, Q

from audit_app.recording.masks import MASKED
from rules_app import engine
from rules_app.authoring.imports.pushes import Drafted, draft_tools
from rules_app.authoring.replay.masked_values import is_hidden
from rules_app.authoring.replay.recorded import decisions_of
from rules_app.errors import Refused
from rules_app.formats import tools
from rules_app.gate.observation import customer_key
from rules_app.language.personal_details import keys_with_details
from rules_app.models import Agent
from rules_app.store.versions import Data, rulebook_of

from .traffic import observed_calls

# How many of a tool's latest calls are read.
SAMPLE = 500
MAX_DEPTH = 6

_TYPES = {str: "string", bool: "boolean", int: "number", Decimal: "number", list: "array", dict: "object"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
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


@dataclass(frozen=True)
class _Call:
    arguments: Data
    context: Data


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


def draft_seen_tools(
    *, agent: Agent, user: Any, names: Collection[str], since: datetime, reads: Collection[str] = ()
) -> Drafted:
    """Makes a draft of the live version plus the new tools that are named. `reads` are to have no effect."""
    calls = {one.name: _calls(agent, one.name, since) for one in new_tools(agent, since) if one.name in names}
    if not calls:
        raise Refused("Tick at least one tool that the live version does not have.")
    definitions = [{"name": name, "inputSchema": _input_of(name, made)} for name, made in calls.items()]
    try:
        offered = tools.read_tools(engine.dump_json({"tools": definitions}).encode()).tools
    except engine.InvalidValue as error:
        raise Refused(f"No draft was made: {error}.") from None
    add = partial(_add_with_customer, reads=reads, calls=list(chain(*calls.values())))
    origin = "the tools that were observed"
    return draft_tools(
        agent=agent, offered=offered, actor=user.username, origin=origin, editors=[user], add=add
    )


def _calls(agent: Agent, tool: str, since: datetime) -> list[_Call]:
    """The tool's latest calls. Those that worked show best what the tool takes."""
    rows = (
        observed_calls(agent).filter(at__gte=since, intent=tool).order_by("-at").values_list("pk", flat=True)
    )
    ids = list(rows.filter(status="succeeded")[:SAMPLE]) or list(rows[:SAMPLE])
    return [
        _Call(
            _typed(*(data["proposed"]["arguments"] for data in (one.event.data, one.data))),
            one.data["context"],
        )
        for one in decisions_of(agent, ids)
        if not one.fault
    ]


def _add_with_customer(
    base: engine.Rulebook, offered: Sequence[tools.Tool], *, reads: Collection[str], calls: list[_Call]
) -> tools.Merged:
    """Adds the tools and, if the calls named their customer, a field for that.

    Without it, `history` and erasure would lose track of the customer once the draft was published.
    """
    keys = Counter(filter(None, (customer_key(call.context) for call in calls)))
    key = max(keys, key=keys.__getitem__, default="")
    if not key or base.catalog.subject or key in base.catalog.fields:
        return tools.add_missing(base, offered, reads)
    given = [call.context.get(key) for call in calls]
    kinds = {type(value) for value in given if value is not None}
    kind = "string" if kinds == {str} else "integer" if kinds == {int} else "any"
    field = {"type": kind, "from": "context", "subject": True, "optional": None in given}
    # An argument of the same name is taken from the context only if the two never differed. Otherwise
    # it means someone else, and a state field keeps the name from it, as no argument shares one of those.
    differs = any(call.arguments.get(key, own) != own for call, own in zip(calls, given, strict=True))
    first = {"type": "boolean", "from": "state", "expr": "true"} if differs else field
    merged = tools.add_missing(_with_field(base, key, first), offered, reads)
    note = f"The customer is `{key}` in the context, as in the calls that were seen."
    return replace(merged, rulebook=_with_field(merged.rulebook, key, field), notes=[note, *merged.notes])


def _with_field(rulebook: engine.Rulebook, name: str, field: Data) -> engine.Rulebook:
    return engine.build(rulebook.document | {"fields": rulebook.document["fields"] | {name: field}})


def _input_of(tool: str, calls: list[_Call]) -> Data:
    """The tool's schema. The import makes a `writeOnly` argument sensitive, so what was masked stays so."""
    schema = _object_of([call.arguments for call in calls])
    personal = {key for call in calls for key in keys_with_details(call.arguments, tool)}
    for key in personal & schema["properties"].keys():
        schema["properties"][key]["writeOnly"] = True
    return schema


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
    if kinds == ["string"] and all(_DATE.fullmatch(value) for value in legible if value is not None):
        # As text, "2027-05-01" would have no evidence in "the first of May".
        schema["format"] = "date"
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
    for key, value in (pair for one in objects for pair in one.items() if pair[0] and not is_hidden(pair[0])):
        given[key].append(value)
    return {
        "type": "object",
        "properties": {key: _schema_of(values, depth + 1) for key, values in given.items()},
        "required": [key for key, values in given.items() if len(values) == len(objects)],
    }
