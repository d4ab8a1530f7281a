"""Whether an action is paused. It is asked in the transaction that would grant the action."""

from contextlib import AbstractContextManager

from django.db import connection

from audit_app import sql
from rules_app import engine
from rules_app.models import Agent, Pause

from .live import Ruling

PAUSED = "Sorry, I can't do that at the moment. Please try again later."

_LOCK = 0x9A05E


def lock_pauses(agent: Agent, *, to_add: bool = False) -> None:
    """A new pause waits for the grants that have looked, so none commits after it. SQLite has one writer."""
    if connection.vendor == "postgresql":
        lock = "pg_advisory_xact_lock" if to_add else "pg_advisory_xact_lock_shared"
        sql.run(f"SELECT {lock}({_LOCK}, %s)", [agent.pk])


def while_nothing_is_paused(agent: Agent) -> AbstractContextManager[None]:
    """As `sql.together`. The function, which a migration makes, takes the same lock and then looks."""
    if connection.vendor == "postgresql":
        return sql.together(f"rules_app_has_pauses({_LOCK}, %s)", agent.pk)
    return sql.together(f"EXISTS (SELECT 1 FROM {Pause._meta.db_table} WHERE agent_id = %s)", agent.pk)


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
