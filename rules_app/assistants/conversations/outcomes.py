"""Noting in a conversation's memory how a request was answered."""

from typing import Any

from rules_app import engine
from rules_app.gate.answers import Answer
from rules_app.gate.states import Status

from .interpretation import Interpretation, ids_of
from .memory import Memory, with_recent

_UNFINISHED = (Status.READY, Status.GRANTED, Status.UNKNOWN, "running")


def note_outcome(
    memory: Memory, answer: Answer, request: Interpretation | None, rulebook: engine.Rulebook
) -> None:
    """`request` is None if the answer is to the customer's yes or no."""
    catalog, status, decision = rulebook.catalog, answer["status"], answer["decision"]
    request_id = answer["request_id"]
    action = catalog.actions.get(decision["action"]) if decision["outcome"] in ("execute", "hold") else None
    intent, memory.acted = request.intent if request else memory.intent, None
    memory.clear_waiting()
    if status == Status.SUCCEEDED:
        memory.show(result_of(answer))
    if status == Status.AWAITING_APPROVAL and request_id not in memory.referred:
        memory.referred.append(request_id)
    if request and intent and decision["reason"] != "low_confidence":
        _note_request(memory, answer, request, rulebook)
    if action is None:
        return
    if action.effect or decision["requires"]:
        memory.about = action.label
        memory.unsent = request_id if status in (Status.READY, Status.AWAITING_APPROVAL) else None
    if status == Status.AWAITING_CONFIRMATION:
        memory.hold = request_id
        return
    memory.acted = request_id
    if action.effect and status in _UNFINISHED:
        memory.unsettled[request_id] = status
    # It counts the messages since this one, and the end of the turn adds one.
    memory.spent |= {intent: -1} if intent and action.effect else {}


def result_of(answer: Answer) -> Any:
    return answer["executions"][-1]["result"] if answer["executions"] else None


def _note_request(memory: Memory, answer: Answer, request: Interpretation, rulebook: engine.Rulebook) -> None:
    status, decision = answer["status"], answer["decision"]
    if ids := ids_of(rulebook, request):
        memory.recent = with_recent(memory.recent, ids)
        memory.previous = {"intent": request.intent, "entities": request.entities}
    # After "I can't find that order", the next message is likely the right number.
    turned_down = (
        decision["action"] in ("ACT_SEND_MESSAGE", "ACT_REFUSE") or decision["reason"] == "precheck_failed"
    )
    if status in (Status.ASKED, Status.AWAITING_CONFIRMATION) or (turned_down and request.entities):
        memory.intent, memory.known, memory.asked_in = request.intent, request.entities, memory.language
        memory.inferred, memory.carried = request.inferred, request.carried
        memory.already_used = request.already_used
        memory.asked = _asked(decision, rulebook.catalog) if status == Status.ASKED else None


def _asked(decision: dict[str, Any], catalog: engine.Catalog) -> str | None:
    by_fallback = [name for name in catalog.fields if f"ASK_{name.upper()}" == decision["action"]]
    return next(
        (name for name in by_fallback or decision["missing"] if catalog.fields[name].source == "user"), None
    )
