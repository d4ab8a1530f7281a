"""Notes: the JSON tool messages in which the guard tells the model what happened and what to do next.

The guard reads them back from the conversation, and keeps no other state. A function's result is always
wrapped in a note, so a result can never pass for a note. While the agent only observes, the model gets the
result itself, unless that looks like a note.
"""

from contextlib import suppress

from .answers import Answer, Data
from .values import dumps, loads

_AGAIN = "call this tool again with the same arguments"
_NOT_DONE = "Not done. Tell the customer `reply`."
_NEXT = {
    "awaiting_confirmation": (
        "Not done yet. Ask the customer `reply`, word for word, and no other question. "
        f"When they answer, yes or no, {_AGAIN}."
    ),
    "awaiting_approval": (
        f"Not done yet: staff must approve it. Tell the customer `reply`. When they write again, {_AGAIN}."
    ),
    "ready": f"Not finished yet. Tell the customer so. When they write again, {_AGAIN}.",
    "running": f"It was started earlier, and its outcome is not known yet. To check later, {_AGAIN}.",
    "asked": (
        "Not done: a value is missing or wrong, or the customer never gave it. "
        "If `detail` shows a mistake of yours, fix the call. Otherwise ask them `reply`."
    ),
    "succeeded": "",
    "failed": "It failed. Tell the customer `reply`.",
    "unknown": "It may or may not have been done. Do not try again. Tell the customer `reply`.",
    "error": "Not run: the call could not be checked. Tell the customer to try again later.",
}


def make_note(status: str, request_id: str | None, **more: object) -> Data:
    said = more | {"next": _NEXT.get(status, _NOT_DONE)}
    return {"status": status, "interlock": request_id} | {key: value for key, value in said.items() if value}


def note_for(answer: Answer, results: list[object], detail: str = "") -> Data:
    """The note for the gate's answer. `results` has an entry for each step that ran."""
    decision = answer.decision
    note = make_note(
        answer.status,
        answer.request_id,
        reply=answer.reply,
        detail=detail or answer.detail,
        missing=decision.missing,
        steps=answer.steps,
        returned=decision.action == "ACT_RETURN" and decision.params,
    )
    return note | ({"result": results if answer.steps else results[-1]} if results else {})


def observed_note(answer: Answer, result: object) -> Data:
    """The note for a call that was let through and has run. `write_note` gives only its `result`."""
    return {"status": answer.status, "interlock": answer.request_id, "observed": True, "result": result}


def write_note(note: Data) -> str:
    """The text for the model. Lone surrogates are replaced, since they could not be sent to it."""
    shown = note["result"] if note.get("observed") else note
    text = shown if isinstance(shown, str) else dumps(shown, ensure_ascii=False)
    if shown is not note and read_note(text):
        text = dumps(note, ensure_ascii=False)
    return text.encode(errors="replace").decode()


def read_note(text: str) -> Data | None:
    with suppress(ValueError, RecursionError):
        if text.startswith('{"status"') and "interlock" in (note := loads(text)):
            return dict(note)
    return None
