"""Whether an action is paused. It is asked in the transaction that would grant the action."""

from rules_app import engine
from rules_app.models import Agent, Pause

from .live import Ruling

PAUSED = "Sorry, I can't do that at the moment. Please try again later."


def is_paused(agent: Agent, action: engine.Action) -> bool:
    names = {action.name, *action.spec.formerly}
    return any(
        names & {name, *formerly} if name else action.effect
        for name, formerly in Pause.objects.filter(agent=agent).values_list("action", "formerly")
    )


def unless_paused(agent: Agent, ruling: Ruling) -> Ruling:
    if ruling.action and is_paused(agent, ruling.action):
        return ruling.halted("paused", PAUSED, "But the action is paused, so nothing is held or run.")
    return ruling
