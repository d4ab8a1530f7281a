"""Undo. Each person takes back their own edits, newest first, and never someone else's work."""

from typing import Any

from rules_app.errors import Refused
from rules_app.models import Entry, Version

from .editor import Editor, Step, editing


def undo(*, version: Version, user: Any) -> tuple[str, int]:
    """What was undone, and the id of the entry that it mainly concerned."""
    with editing(version, user) as editor:
        edit = version.edits.filter(user=user).order_by("-pk").first()
        if edit is None:
            raise Refused("You have no edit to undo in this version.")
        editor.summary, editor.undoable = f"Undid: {edit.summary}", False
        for step in reversed(edit.steps):
            _reverse(editor, step, edit.summary)
        edit.delete()
    return editor.summary, edit.steps[-1]["id"]


def _reverse(editor: Editor, step: Step, summary: str) -> None:
    before, after = step["before"], step["after"]
    if after is None:
        editor.insert(Entry(pk=step["id"], section=step["section"], **before), before["position"])
        return
    entry = editor.version.entries.filter(pk=step["id"]).first()
    if entry is None or (entry.name, entry.body) != (after["name"], after["body"]):
        raise Refused(f"“{summary}” cannot be undone, because someone has changed the same thing since.")
    if before is None:
        editor.remove(entry)
    elif before["position"] != after["position"]:
        editor.move(entry, before["position"])
    else:
        editor.put(entry, before["name"], before["body"])
