"""The keyed hashes by which conversations, customers and locks are stored."""

from decimal import Decimal
from typing import Any

from audit_app.recording.masks import keyed_hash
from rules_app import engine


def conversation_key(agent_id: int, conversation_id: str) -> str:
    return keyed_hash(f"{agent_id}:{conversation_id}")


def subject_key(agent_id: int, value: Any) -> str:
    """The key for one spelling of a customer's id. It leaves out the field's name, which may change."""
    if isinstance(value, Decimal):
        value = int(value) if value == int(value) else Decimal(format(value, "f").rstrip("0"))
    return "" if value is None else _key(agent_id, "", value)


def history_key(agent_id: int, value: Any) -> str:
    """The key that all spellings of a customer's id share."""
    return subject_key(agent_id, engine.folded(value))


def locks_for(agent_id: int, conversation_id: str, evaluation: engine.Evaluation) -> dict[str, bool]:
    """The locks that an action needs, and whether each is kept after an unknown outcome.

    A lock is named `KEY:FIELD`. The key depends on the value alone, since another agent or version may
    have a different name for the field.
    """
    action, catalog, values = evaluation.action, evaluation.facts.catalog, evaluation.facts.values
    if action is None:
        return {}
    locks: dict[str, bool] = {}
    for field in action.spec.exclusive:
        folded = engine.folded(values.get(field))
        for value in folded if isinstance(folded, list) else [folded]:
            # A null identifies nothing in a shared system, so its lock is private to the agent.
            locks[f"{_key(agent_id, None) if value is None else _key(value)}:{field}"] = True
    if action.effect and catalog.reads_history:
        customer = history_key(agent_id, values.get(catalog.subject or ""))
        locks[f"{customer or conversation_key(agent_id, conversation_id)}:"] = False
    if action.spec.hands_off:
        # Of two transfers made at once, the second then finds the conversation handed off.
        locks[f"{conversation_key(agent_id, conversation_id)}:"] = False
    return locks


def _key(*parts: Any) -> str:
    return keyed_hash(engine.dump_json(list(parts), sort_keys=True))
