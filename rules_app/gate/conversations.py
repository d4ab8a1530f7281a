"""Finding a conversation's row, and what a decision changes in it."""

from typing import Any

from audit_app import sql
from audit_app.recording.masks import keyed_hash
from rules_app.models import Agent, Conversation
from rules_app.models.encryption import encrypt


def conversation_key(agent: Agent, conversation_id: str) -> str:
    return keyed_hash(f"{agent.pk}:{conversation_id}")


def find_conversation(agent: Agent, conversation_id: str) -> Conversation:
    """A new one is not saved: its first decision does that."""
    key = conversation_key(agent, conversation_id)
    found = sql.select(Conversation, key=key)
    return (
        found[0]
        if found
        else sql.new(Conversation, key=key, agent_id=agent.pk, encrypted=_first_memory(conversation_id))
    )


def conversation_of(agent: Agent, conversation_id: str) -> Conversation:
    conversation = find_conversation(agent, conversation_id)
    if conversation._state.adding:
        sql.upsert(conversation)
    return conversation


def save_conversation(conversation: Conversation, conversation_id: str, changes: dict[str, Any]) -> None:
    """`turns` is added to its count. One that was erased since it was read starts afresh."""
    memory = conversation.encrypted if conversation._state.adding else _first_memory(conversation_id)
    row = sql.new(
        Conversation, key=conversation.key, agent_id=conversation.agent_id, encrypted=memory, **changes
    )
    sql.upsert(
        row, setting=tuple(n for n in changes if n != "turns"), adding=("turns",) * ("turns" in changes)
    )


def _first_memory(conversation_id: str) -> str:
    return encrypt({"id": conversation_id})
