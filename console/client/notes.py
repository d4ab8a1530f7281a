"""What the guard tells the model. It reads these back from the messages, and keeps no other state.

A function's result always stands inside a note, so it can never pass for one.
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
    "running": f"It was begun before, and its outcome is not in. To learn it later, {_AGAIN}.",
    "asked": (
        "Not done: a value is missing or wrong, or the customer never gave it. "
        "If `detail` shows a slip of yours, mend the call. Otherwise ask them `reply`."
    ),
    "succeeded": "",
    "failed": "It failed. Tell the customer `reply`.",
    "unknown": "It may or may not have been done. Do not try again. Tell the customer `reply`.",
    "error": "Not run: the call could not be checked. Tell the customer to try again later.",
}


def note(status: str, request_id: str | None, **more: object) -> Data:
    said = more | {"next": _NEXT.get(status, _NOT_DONE)}
    return {"status": status, "interlock": request_id} | {key: value for key, value in said.items() if value}


def note_on(answer: Answer, results: list[object], detail: str = "") -> Data:
    """`results` has one for each step that ran."""
    decision = answer.decision
    told = note(
        answer.status,
        answer.request_id,
        reply=answer.reply,
        detail=detail or answer.detail,
        missing=decision.missing,
        steps=answer.steps,
        returned=decision.action == "ACT_RETURN" and decision.params,
    )
    return told | ({"result": results if answer.steps else results[-1]} if results else {})


def write_note(told: Data) -> str:
    """A lone surrogate could not be sent on to the model."""
    return dumps(told, ensure_ascii=False).encode(errors="replace").decode()


def read_note(text: str) -> Data | None:
    with suppress(ValueError, RecursionError):
        if text.startswith('{"status"') and "interlock" in (told := loads(text)):
            return dict(told)
    return None
