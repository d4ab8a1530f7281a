"""The only way to add to the record. Call these functions in the transaction that makes the change."""

import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

import simplejson
from django.utils import timezone

from audit_app import sql
from audit_app.models import Event
from audit_app.sealing.keys import mac
from audit_app.sealing.statements import SALT_LENGTH, content_digest, moment
from audit_app.search.summaries import note_step

from .masks import EventParts, Mask, without_personal_values

# The keys of a step's content whose own keys are a rulebook's names, which are never masked.
_BY_NAME = (
    "facts",
    "state",
    "params",
    "shown",
    "entities",
    "context",
    "quotes",
    "conversation_state",
    "shadow_params",
    "ran_with",
    "proposed",
)
# The keys of a step's content that hold what the rulebook, the console or staff's accounts said.
_UNMASKED = frozenset(
    """accepted action action_name advised amounts answer approver approvers attempt by_model caller
    canary corrected digest doubt effect filled_in fired half_done halted history_narrowed inferred
    intent_known judged_by older_history level level_tone lookup_milliseconds milliseconds missing
    model_calls needed now objection observed outcome prechecks reason refused reported requires rule
    rule_name run_id run_step scan settled_by shadow status step step_name steps submitted_by table_rows
    tool total_milliseconds trial understood unevidenced verdict version was without_value worn
    """.split()  # noqa: SIM905
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_CANONICAL = simplejson.JSONEncoder(
    ensure_ascii=False, sort_keys=True, separators=(",", ":"), namedtuple_as_object=False
)


class Change(NamedTuple):
    """One changed value. None means that the value did not exist before, or no longer exists."""

    place: str
    before: Any
    after: Any


def record_change(
    *, actor: str, summary: str, agent: str = "", version: int | None = None, changes: Sequence[Change] = ()
) -> Event:
    """Record a change to an agent or the site. Personal values in free text, such as a note, are masked."""
    masked = [
        {"place": place, "before": _masked_words(before), "after": _masked_words(after)}
        for place, before, after in changes
    ]
    content = {"actor": actor, "summary": summary, "changes": masked}
    return append(Event(kind=Event.Kind.CHANGE, agent=agent, version=version), content)


def _masked_words(value: Any) -> Any:
    return without_personal_values(value) if isinstance(value, str) else value


def record_step(
    kind: Event.Kind,
    *,
    agent: str,
    version: int,
    request_id: UUID,
    status: str,
    parts: EventParts,
    mask: Mask,
) -> Event:
    """Record one step of a request, after which the request has `status`."""
    mask = mask.including(list(parts.to_mask.values()))
    content = {**parts.unmasked, **masked_parts(parts.to_mask, mask), "status": status}
    event = append(sql.new(Event, kind=kind, agent=agent, version=version, request_id=request_id), content)
    note_step(event, content)
    return event


def masked_parts(to_mask: Mapping[str, Any], mask: Mask) -> dict[str, Any]:
    return {key: (mask.by_name if key in _BY_NAME else mask.apply)(value) for key, value in to_mask.items()}


def maskable_parts(step: Event) -> dict[str, Any]:
    """The parts of a recorded step that were given as `to_mask`. Only these can hold anyone's data."""
    unmasked = {"release": ("result", "explanation"), "decision": ("explanation",)}.get(step.kind, ())
    return {key: part for key, part in step.data.items() if key not in _UNMASKED and key not in unmasked}


def canonical(content: Mapping[str, Any]) -> str:
    text = _CANONICAL.encode(content)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def append(event: Event, content: Mapping[str, Any]) -> Event:
    sql.insert(fill(event, content, timezone.now()))
    return event


def fill(event: Event, content: Mapping[str, Any], at: datetime) -> Event:
    """Set the event's content, time, salt, digest and MAC. Any later change to it shows as tampering."""
    event.content = canonical(content)
    event.at = at
    event.salt = secrets.token_hex(SALT_LENGTH // 2)
    event.digest = content_digest(event.salt, event.content)
    request_id = str(event.request_id) if event.request_id else None
    event.mac = mac(moment(at), event.kind, event.agent, event.version, request_id, event.digest)
    return event
