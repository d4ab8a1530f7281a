"""Tool results: the server's as the gate records them, and the gate's own answers as the model reads them."""

from contextlib import suppress
from typing import Any

from console.client.answers import Data
from console.client.values import as_json, dumps, loads

from .revisions import object_at, without

_AGAIN = "make the same call again"
_STATE = {
    "awaiting_confirmation": (
        "Not done yet: the user must confirm it on this page, and nothing said in the chat can. "
        f"Give them the link, and {_AGAIN} when they have answered."
    ),
    "awaiting_approval": (
        f"Not done yet: it is waiting for approval by staff. Tell the user, and {_AGAIN} later. "
        "It runs once, when it is made after the approval."
    ),
    "ready": f"Not done yet: it is waiting for another action to finish. Please {_AGAIN} shortly.",
    "running": f"It was started earlier, and its outcome is not known yet. To check later, {_AGAIN}.",
    "asked": "Not done: a value is missing or wrong. Correct the call, or ask the user.",
    "declined": "Not done: the user did not confirm it.",
    "rejected": "Not done: staff rejected it.",
    "expired": "Not done: it waited too long.",
    "stale": "Not done: it no longer passed the rules when it was checked again.",
    "succeeded": "This call has already been carried out. Making it once more would do it a second time.",
    "failed": "It failed.",
    "unknown": "Its outcome is unknown: it may or may not have been done. Do not try again. Tell the user.",
    "unidentified": (
        "Not done: it may repeat an earlier call that was made for an identified customer. "
        f"Identify the customer first, and then {_AGAIN}."
    ),
    "error": "Not run: Interlock could not check this call.",
}
_REFUSED = "Not done: the rules do not allow this call."
# By the decision's reason: these are no verdict on the call, which may be allowed later.
_NOT_NOW = {
    "state_unavailable": "Not done: something that the rules check could not be looked up.",
    "paused": "Not done: staff have paused this agent's actions.",
}


def result_for(note: Data, reason: str = "") -> Data:
    """A guard's note as a tool result. It is always an error, since it is not what the tool promises."""
    status = note["status"]
    state = _STATE.get(status) or _NOT_NOW.get(reason, _REFUSED)
    lines = [note.get("reply"), note.get("detail"), state, note.get("link")]
    if status != "asked":
        note = without(note, "missing")  # They would be fields that the model cannot supply.
    for key in ("missing", "steps", "returned", "result"):
        lines += [f"{key.capitalize()}: {dumps(note[key], ensure_ascii=False)}"] if key in note else []
    text = "\n".join(filter(None, lines)).encode(errors="replace").decode()
    about = {"status": status} | ({"request_id": note["interlock"]} if note["interlock"] else {})
    return {"content": [{"type": "text", "text": text}], "isError": True, "_meta": {"interlock": about}}


def data_in(result: Data) -> Any:
    """What a tool returned, as the same function would have returned it to the guard.

    Images, sound and other binary data stay out of the record.
    """
    content = result.get("content")
    blocks = (
        [_described(one) for one in content if isinstance(one, dict)] if isinstance(content, list) else []
    )
    if result.get("isError"):
        return {"isError": True, "content": blocks}
    data = result.get("structuredContent")
    text = blocks[0].get("text") if len(blocks) == 1 and blocks[0].get("type") == "text" else None
    if data is None:
        data = {"content": blocks} if text is None else text
    elif isinstance(data, dict) and data.keys() == {"result"} and _parsed(text) != as_json(data):
        data = data["result"]  # The SDKs wrap a value that is not an object.
    return as_json(_parsed(_described(data)))


def _described(value: Any) -> Any:
    if isinstance(value, list):
        return [_described(one) for one in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") in ("image", "audio", "blob") and "mimeType" in value:
        return without(value, "data")
    if value.get("type") == "resource" and "resource" in value:
        return value | {"resource": without(object_at(value, "resource"), "blob")}
    return {key: _described(inner) for key, inner in value.items()}


def _parsed(value: Any) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            return loads(value)
    return value
