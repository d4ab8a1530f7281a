"""Whether an action is paused. It is asked in the transaction that would grant the action."""

from django.db import connection

from rules_app import engine
from rules_app.models import Agent, Pause

from .live import Ruling

PAUSED = "Sorry, I can't do that at the moment. Please try again later."

_LOCK = 0x9A05E


def lock_pauses(agent: Agent, *, to_add: bool = False) -> None:
    """A new pause waits for the grants that have looked, so none commits after it. SQLite has one writer."""
    if connection.vendor == "postgresql":
        lock = "pg_advisory_xact_lock" if to_add else "pg_advisory_xact_lock_shared"
        connection.cursor().execute(f"SELECT {lock}(%s, %s)", [_LOCK, agent.pk])


def is_paused(agent: Agent, action: engine.Action) -> bool:
    """A sequence is paused by any of its steps."""
    lock_pauses(agent)
    names = {name for part in action.parts for name in (part.name, *part.spec.formerly)}
    return any(
        names & {name, *formerly} if name else action.effect
        for name, formerly in Pause.objects.filter(agent=agent).values_list("action", "formerly")
    )


def unless_paused(agent: Agent, ruling: Ruling) -> Ruling:
    if ruling.action and is_paused(agent, ruling.action):
        return ruling.halted("paused", PAUSED, "But the action is paused, so nothing is held or run.")
    return ruling
