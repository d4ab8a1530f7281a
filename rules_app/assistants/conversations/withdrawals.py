"""Calling off a request that has been made and still waits, for staff or for another action."""

from collections.abc import Callable

from rules_app import engine, language
from rules_app.gate.answers import Answer

from .consent import WITHDRAWABLE
from .memory import Memory


def waiting_requests(memory: Memory, recall: Callable[[str], Answer]) -> list[Answer]:
    """The latest comes first."""
    ids = dict.fromkeys(filter(None, [memory.unsent, *reversed(memory.referred)]))
    return [one for one in map(recall, ids) if one["status"] in WITHDRAWABLE]


def withdrawn_by(message: str, waiting: list[Answer], catalog: engine.Catalog) -> list[Answer]:
    """The requests that the message may call off. An id in it must be theirs."""
    return [
        one
        for one in waiting
        if language.withdraws(message, label_of(one, catalog))
        and language.fits_ids(message, one["decision"]["params"])
    ]


def label_of(request: Answer, catalog: engine.Catalog) -> str:
    action = catalog.actions.get(request["decision"]["action"])
    return action.label if action else ""
