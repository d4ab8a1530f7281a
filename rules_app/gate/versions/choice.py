"""Which version decides for a conversation."""

from audit_app.recording.masks import keyed_hash
from rules_app.gate.states import Conflict
from rules_app.models import Agent, Version


def version_for(agent: Agent, conversation_id: str) -> Version:
    """A conversation has one place from 0 to 99 in a canary, so it stays in as the share grows."""
    if agent.live is None:
        raise Conflict(
            "no_live_version", "This agent has no published version yet. Publish one in the console."
        )
    canary = agent.canary
    if canary and int(keyed_hash(f"canary:{canary.pk}:{conversation_id}"), 16) % 100 < canary.share:
        return canary.version
    return agent.live
