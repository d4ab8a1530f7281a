"""What staff control while the gate runs: which version decides, what is paused, and whether a run goes on.

These are checked in the transaction that holds or grants an action, and cannot change until it ends.
"""

from uuid import UUID

from django.db import connection

from audit_app import sql
from audit_app.recording.masks import keyed_hash
from rules_app import engine
from rules_app.models import Agent, Pause, Version

from .evaluate import Halt
from .replies import PAUSED
from .run_state import is_over
from .states import Conflict

# How many times one call is decided, if another version goes live during each attempt.
MOST_DECISIONS = 3

VERSION_CHANGED = Halt("state_unavailable", engine.UNAVAILABLE_REPLY, "But the version kept changing.")
ACTION_PAUSED = Halt("paused", PAUSED, "But the action is paused, so nothing is held or run.")
RUN_ENDED = Halt("step_limit", "This run is over.", "But its run had ended.")
NOW_ENFORCING = Halt("state_unavailable", engine.UNAVAILABLE_REPLY, "But the agent has begun to enforce.")

_LOCK = 0x9A05E
_HAS_CHANGED = (
    "NOT EXISTS (SELECT 1 FROM rules_app_agent a LEFT JOIN rules_app_trial t ON t.id = a.canary_id "
    "WHERE a.id = %s AND coalesce(a.live_id, 0) = %s AND coalesce(t.id, 0) = %s "
    "AND coalesce(t.share, 0) = %s AND (a.observing OR NOT %s) "
    "AND NOT EXISTS (SELECT 1 FROM rules_app_pause WHERE agent_id = a.id))"
)


class NoLongerObserving(Conflict):
    """The agent began to enforce while a call was being observed. Nothing of the call was stored."""

    def __init__(self) -> None:
        super().__init__("mode_changed", "The agent has just begun to enforce. Send the call again.")


def version_for(agent: Agent, conversation_id: str) -> Version:
    """The version that decides a conversation: the canary's or the live one.

    A conversation has a fixed place from 0 to 99 in a canary, so it stays in as the share grows.
    """
    if agent.live is None:
        raise Conflict(
            "no_live_version", "This agent has no published version yet. Publish one in the console."
        )
    canary = agent.canary
    if canary and int(keyed_hash(f"canary:{canary.pk}:{conversation_id}"), 16) % 100 < canary.share:
        return canary.version
    return agent.live


def version_if_any(agent: Agent, conversation_id: str) -> Version | None:
    """`version_for`, or None for an agent that observes with no version."""
    return None if agent.observing and agent.live_id is None else version_for(agent, conversation_id)


def halt_for(
    agent: Agent, conversation_id: str, version: Version, action: engine.Action, run_id: UUID | None
) -> Halt | None:
    """What now stops an action that `version` decided on. `agent` is the row as it was read then."""
    if sql.holds(change_since(agent)):
        if version_in_force(agent, conversation_id).pk != version.pk:
            return VERSION_CHANGED
        if is_paused(agent, action):
            return ACTION_PAUSED
    return RUN_ENDED if is_over(run_id) else None


def halt_while_observing(agent: Agent, actions: list[engine.Action]) -> Halt | None:
    """What now stops an observed call, which may be any of `actions`. With none, it counts as an effect."""
    lock_pauses(agent)
    if not sql.select(Agent, id=agent.pk)[0].observing:
        return NOW_ENFORCING
    if actions:
        return ACTION_PAUSED if any(is_paused(agent, action) for action in actions) else None
    return ACTION_PAUSED if sql.select(Pause, agent=agent.pk, action="") else None


def change_since(agent: Agent, *, observed: bool = False) -> sql.Condition:
    """The condition that something is paused, or the versions differ from those of `agent`.

    For an `observed` call, it also holds if the agent now enforces.
    On PostgreSQL it calls a function, made by a migration, that first takes the lock of `lock_pauses`.
    """
    canary = agent.canary
    seen = (agent.pk, agent.live_id or 0, canary.pk if canary else 0, canary.share if canary else 0, observed)
    if connection.vendor == "postgresql":
        return sql.Condition(f"rules_app_has_changed({_LOCK}, %s, %s, %s, %s, %s)", seen)
    return sql.Condition(_HAS_CHANGED, seen)


def lock_pauses(agent: Agent, *, to_add: bool = False) -> None:
    """Make a new pause wait for the grants that have already checked, so that none commits after it.

    A trigger takes the same lock for a change of the live version or the canary. SQLite needs no lock,
    as it has one writer at a time.
    """
    if connection.vendor == "postgresql":
        lock = "pg_advisory_xact_lock" if to_add else "pg_advisory_xact_lock_shared"
        sql.run(f"SELECT {lock}({_LOCK}, %s)", [agent.pk])


def version_in_force(agent: Agent, conversation_id: str) -> Version:
    """`version_for`, read afresh and under the lock."""
    lock_pauses(agent)
    return version_for(sql.select(Agent, "live", id=agent.pk)[0], conversation_id)


def is_paused(agent: Agent, action: engine.Action) -> bool:
    """Whether a pause covers the action or, in a sequence, any of its steps."""
    lock_pauses(agent)
    names = {name for part in action.parts for name in (part.name, *part.spec.formerly)}
    return any(
        names & {pause.action, *pause.formerly} if pause.action else action.effect
        for pause in sql.select(Pause, agent=agent.pk)
    )
