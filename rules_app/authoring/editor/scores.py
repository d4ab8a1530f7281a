"""What the scoring page does to a draft, besides the edits of its grid."""

from typing import Any

from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Entry, Version
from rules_app.store.versions import Data, rulebook_of

from .edits import editing
from .entries import declare_intents_in_use
from .rules import insert_row

_LEVEL, _ACTION = "discloses", "ACT_EXTRACT"
_PARTS: list[tuple[str, str, Data]] = [
    ("intents", engine.SCAN_INTENT, {"description": "Send a scan's selected items to the model."}),
    ("levels", _LEVEL, {"effect": True, "description": "Text leaves for a model provider."}),
    ("actions", _ACTION, {"name": "Send the selected items to the model", "level": _LEVEL}),
    ("fields", "messages", {"type": "list", "from": "context", "description": "An item's last messages."}),
]


def set_limits(*, version: Version, user: Any, token: str, **limits: int) -> None:
    with editing(version, user) as editor:
        entry = editor.get(version.entries.get(section="settings").pk, "settings", token)
        editor.put(entry, entry.name, engine.dump_json(entry.data | {"workflow": limits}))
        editor.summary = "Changed the workflow's limits"


def let_scans_send(*, version: Version, user: Any) -> None:
    """Add whatever is lacking for the decision table to grant a scan its model call."""
    with editing(version, user) as editor:
        if engine.may_send(rulebook_of(version)):
            raise Refused("A rule for scans is there already.")
        declare_intents_in_use(editor, engine.SCAN_INTENT)
        for section, name, data in _PARTS:
            if not version.entries.filter(section=section, name=name).exists():
                editor.insert(Entry(section=section, name=name, body=engine.dump_json(data)))
        rule = {"name": "A scan may use the model", "when": {"intent": engine.SCAN_INTENT}, "action": _ACTION}
        editor.summary = f"Added {insert_row(editor, 'rules', rule, 0).label}, which lets scans use the model"
