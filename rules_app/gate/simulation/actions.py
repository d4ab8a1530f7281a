"""What a simulation does in place of running an action."""

from datetime import datetime
from typing import Any

from rules_app import engine
from rules_app.gate.sender import path_of
from rules_app.gate.states import Status
from rules_app.gate.success import judge
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.models import Agent
from rules_app.store.versions import Data


def really_read(
    agent: Agent, action: engine.Action, run: Data | None, params: Data
) -> tuple[str, Any] | None:
    """The status and result of a GET with no effect, which is read as a lookup is. Nothing else is sent."""
    if action.effect or not run or run.get("method") != "get" or "path" not in run:
        return None
    (result,) = LiveLookups(agent)([engine.Call(run["connection"], path_of(run, params))])
    if result is None or isinstance(result, engine.Unavailable):
        return Status.FAILED.value, None
    result = engine.scrub(result)
    return str(judge(action, params, result, by_http=True)[0]), result


def past_actions(
    action: engine.Action, params: Data, facts: Data, status: str, result: Any, at: datetime
) -> list[Data]:
    """Its entries for `history`. A sequence that does not succeed is taken to stop at its first step."""
    entry = {"facts": facts, "status": status, "result": result, "at": at.isoformat(), "conversation_id": ""}
    parts = action.parts if status == Status.SUCCEEDED else action.parts[:2]
    return [{"action": part.name, "params": action.share_of(part, params), **entry} for part in parts]
