"""Switching an agent between enforcing its rules and only observing its calls."""

from django.db import transaction

from audit_app.recording.events import Change, record_change
from rules_app.gate.controls import lock_pauses
from rules_app.models import Agent
from rules_app.store.agents import lock_agent

_NAMES = {True: "observe", False: "enforce"}


@transaction.atomic
def set_mode(*, agent: Agent, actor: str, observing: bool) -> None:
    """Once this commits to enforcing, no call is let through any more, not even one that is under way."""
    before = lock_agent(agent.pk).observing
    agent.observing = observing
    if before != observing:
        lock_pauses(agent, to_add=True)
        agent.save(update_fields=["observing"])
        summary = "Stopped enforcing the rules, to observe" if observing else "Began to enforce the rules"
        change = Change("mode", _NAMES[before], _NAMES[observing])
        record_change(actor=actor, agent=agent.slug, summary=summary, changes=[change])


def what_follows(agent: Agent) -> str:
    """What the agent's mode means for its next call."""
    if agent.observing:
        return f"{agent} is observing: every call goes through, and the trail shows what enforcing would do."
    if agent.live:
        return f"{agent} is enforcing {agent.live}."
    return f"{agent} is enforcing, and has no live version. No call goes through until one is published."
