"""Undo. Each user reverts their own edits, newest first, and never someone else's work."""

from typing import Any

from django.db import transaction

from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Edit, Entry, Version

from .edits import Editor, EditStep, editing, lock_open


def undo(*, version: Version, user: Any) -> tuple[str, int]:
    """Undo the user's latest edit. Returns a summary, and the id of the main entry affected.

    An edit that cannot be undone is refused once. Later calls skip it for as long as it cannot be undone.
    """
    lines = ["You have no edit to undo in this version."]
    with transaction.atomic():
        lock_open(version)
        for edit in version.edits.filter(user=user).order_by("-pk"):
            try:
                return _undo_edit(version, user, edit)
            except Refused as refusal:
                lines = [f"“{edit.summary}” cannot be undone.", *refusal.lines]
            if not edit.steps[0].get("refused"):
                edit.steps[0]["refused"] = True
                edit.save(update_fields=["steps"])
                if version.edits.filter(user=user, pk__lt=edit.pk).exists():
                    lines.append("Undo again to take back the edit before it.")
                break
    raise Refused(" ".join(lines))


def _undo_edit(version: Version, user: Any, edit: Edit) -> tuple[str, int]:
    with editing(version, user) as editor:
        editor.summary, editor.undoable = f"Undid: {edit.summary}", False
        for step in reversed(edit.steps):
            _reverse(editor, step)
        Edit.objects.filter(pk=edit.pk).delete()
    return editor.summary, edit.steps[-1]["id"]


def _reverse(editor: Editor, step: EditStep) -> None:
    before, after = step["before"], step["after"]
    if after is None:
        editor.insert(Entry(pk=step["id"], section=step["section"], **before), before["position"])
        return
    entry = editor.version.entries.filter(pk=step["id"]).first()
    if entry is None:
        raise Refused("Since then, someone has deleted it.")
    changed = Refused("Since then, someone has changed the same thing.")
    if before is None:
        if (entry.name, entry.data) != (after["name"], Entry(**after).data):
            raise changed
        editor.remove(entry)
    elif before["position"] != after["position"]:
        editor.move(entry, before["position"])
    else:
        name = engine.merge(after["name"], before["name"], entry.name)
        data = engine.merge_entry(entry.section, Entry(**after).data, Entry(**before).data, entry.data)
        if name.clashes or data.clashes:
            raise changed
        editor.put(entry, name.value, engine.dump_json(data.value))
