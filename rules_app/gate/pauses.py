"""Whether an action is paused, or its version replaced. It is asked in the transaction that grants it."""

from contextlib import AbstractContextManager

from django.db import connection

from audit_app import sql
from rules_app import engine
from rules_app.models import Agent, Pause, Version

from .live import Ruling
from .versions.choice import version_for

PAUSED = "Sorry, I can't do that at the moment. Please try again later."

# How often a call is decided, if each time another version goes live meanwhile.
MOST_DECISIONS = 3

_LOCK = 0x9A05E
_HAS_CHANGED = (
    "NOT EXISTS (SELECT 1 FROM rules_app_agent a LEFT JOIN rules_app_trial t ON t.id = a.canary_id "
    "WHERE a.id = %s AND a.live_id = %s AND coalesce(t.id, 0) = %s AND coalesce(t.share, 0) = %s "
    "AND NOT EXISTS (SELECT 1 FROM rules_app_pause WHERE agent_id = a.id))"
)


def lock_pauses(agent: Agent, *, to_add: bool = False) -> None:
    """A new pause waits for the grants that have looked, so none commits after it. SQLite has one writer.

    So does a change of the live version or the canary, for which a trigger takes this lock.
    """
    if connection.vendor == "postgresql":
        lock = "pg_advisory_xact_lock" if to_add else "pg_advisory_xact_lock_shared"
        sql.run(f"SELECT {lock}({_LOCK}, %s)", [agent.pk])


def while_nothing_has_changed(agent: Agent) -> AbstractContextManager[None]:
    """As `sql.together`, unless the agent `has_changed`."""
    condition, seen = _change_of(agent)
    return sql.together(condition, *seen)


def has_changed(agent: Agent) -> bool:
    """Whether something is paused, or the agent's versions are no longer those of `agent`.

    If not, that stays so until the transaction ends.
    """
    condition, seen = _change_of(agent)
    return bool(sql.run(f"SELECT 1 WHERE {condition}", seen))


def _change_of(agent: Agent) -> tuple[str, list[int | None]]:
    """On PostgreSQL a function, which a migration makes, takes the lock of `lock_pauses` and then looks."""
    canary = agent.canary
    seen = [agent.pk, agent.live_id, canary.pk if canary else 0, canary.share if canary else 0]
    if connection.vendor == "postgresql":
        return f"rules_app_has_changed({_LOCK}, %s, %s, %s, %s)", seen
    return _HAS_CHANGED, seen


def is_outdated(agent: Agent, conversation_id: str, ruling: Ruling) -> bool:
    """Whether another version has taken the conversation over since its action was decided."""
    return ruling.action is not None and version_in_force(agent, conversation_id).pk != ruling.version.pk


def version_in_force(agent: Agent, conversation_id: str) -> Version:
    """It stays so until the transaction ends."""
    lock_pauses(agent)
    return version_for(sql.select(Agent, "live", id=agent.pk)[0], conversation_id)


def is_paused(agent: Agent, action: engine.Action) -> bool:
    """A sequence is paused by any of its steps."""
    lock_pauses(agent)
    names = {name for part in action.parts for name in (part.name, *part.spec.formerly)}
    return any(
        names & {one.action, *one.formerly} if one.action else action.effect
        for one in sql.select(Pause, agent=agent.pk)
    )


def unless_paused(agent: Agent, ruling: Ruling) -> Ruling:
    if ruling.action and is_paused(agent, ruling.action):
        return ruling.halted("paused", PAUSED, "But the action is paused, so nothing is held or run.")
    return ruling
