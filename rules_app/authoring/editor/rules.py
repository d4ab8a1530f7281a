"""The edits that the grid makes to a draft's rules and scoring rows."""

import re
from typing import Any

from django.db.models import Q

from rules_app import engine
from rules_app.authoring.grid.columns import WHEN, testable_fields
from rules_app.errors import Refused
from rules_app.models import Entry, Version
from rules_app.store.versions import Data, excerpt

from .edits import Editor, StaleEdit, editing
from .entries import replace_entry
from .grid_page import single_row

_FLAGS = ("confirm", "approval", "disabled")
_ID_LETTERS = {"rules": "R", "scoring": "S"}
_BLANK_ROWS: dict[str, Data] = {"rules": {"action": "ACT_REFUSE"}, "scoring": {"points": 0}}


def set_cell(
    *,
    version: Version,
    user: Any,
    entry_id: int,
    token: str,
    column: str,
    text: str,
    section: str = "rules",
    was: str | None = None,
) -> Entry:
    """Set one cell to `text`. Raises `engine.InvalidValue` if the text is not valid there.

    `was` is the cell's text as the user saw it. If that is unchanged, other people's edits to the rest of the
    row do not block this one.
    """
    with editing(version, user) as editor:
        entry, catalog = editor.get(entry_id, section), excerpt(version).catalog
        column = renamed_columns(catalog).get(column, column)
        if token != entry.token:
            texts = {cell.column.key: cell.text for cell in single_row(version, entry).cells}
            if was is None or texts.get(column) not in (was, text):
                raise StaleEdit("Someone changed this while you were editing it.")
        data = with_cell(entry.data, column, engine.check_text(text), catalog)
        replace_entry(editor, entry, data["id"], data)
        if column == "disabled":
            editor.summary = f"{'Disabled' if data['disabled'] else 'Enabled'} {entry.label}"
        elif column != "id":
            editor.summary = f"Changed {column.removeprefix(WHEN)} in {entry.label}"
    entry.refresh_from_db()
    return entry


def add_rule(
    *, version: Version, user: Any, after: int | None = None, when: Data | None = None, section: str = "rules"
) -> Entry:
    """Add a harmless row: a rule that refuses, or a scoring row that gives no points."""
    with editing(version, user) as editor:
        position = editor.get(after, section).position + 1 if after else None
        entry = insert_row(editor, section, {"when": when or {}} | _BLANK_ROWS[section], position)
        editor.summary = f"Added {entry.label}"
    return entry


def copy_rule(*, version: Version, user: Any, entry_id: int, section: str = "rules") -> Entry:
    with editing(version, user) as editor:
        source = editor.get(entry_id, section)
        data = {key: value for key, value in source.data.items() if key != "overrides"}
        entry = insert_row(editor, section, data, source.position + 1)
        editor.summary = f"Copied {source.label} as {entry.name}"
    return entry


def move_rule(
    *, version: Version, user: Any, entry_id: int, beside: int | None, down: bool, section: str = "rules"
) -> Entry:
    """Move a rule to just below or above the rule `beside`, or else by one row."""
    with editing(version, user) as editor:
        entry = editor.get(entry_id, section)
        position = entry.position + (1 if down else -1)
        if beside:
            target = editor.get(beside, section).position
            position = target + down - (entry.position < target + down)
        editor.move(entry, position)
        editor.summary = f"Moved {entry.label} to row {entry.position + 1}"
    return entry


def mark_overlap(*, version: Version, user: Any, rule: str, later: str, stamp: str, reason: str) -> Entry:
    """Record why `rule` is meant to win over `later`. An empty reason removes the mark."""
    with editing(version, user) as editor:
        entry = version.entries.filter(section="rules", name=rule).first()
        if entry is None:
            raise Refused(f"There is no longer a rule {rule}.")
        marks = [mark for mark in entry.data.get("overrides", []) if mark["rule"] != later]
        marks += [{"rule": later, "reason": reason, "stamp": stamp}] if reason else []
        editor.put(entry, rule, engine.dump_json(entry.data | {"overrides": marks}))
        verb = "Marked" if reason else "Unmarked"
        editor.summary = f"{verb} the overlap of {rule} with {later} as intended"
    return entry


def renamed_columns(catalog: engine.Catalog) -> dict[str, str]:
    """Map old column keys to current ones, since an open page may still show a field's former name."""
    return {
        WHEN + old: WHEN + name for name, spec in testable_fields(catalog).items() for old in spec.formerly
    }


def with_cell(data: Data, column: str, text: str, catalog: engine.Catalog) -> Data:
    """Return a rule's data with one cell set from typed text."""
    if column.startswith(WHEN):
        field = column.removeprefix(WHEN)
        if field not in catalog.fields:
            raise engine.InvalidValue("someone has renamed or deleted this field; reload the page")
        cell = engine.parse_cell(catalog.fields[field], text)
        others = {name: test for name, test in data.get("when", {}).items() if name != field}
        return data | {"when": others | ({field: cell.to_data()} if cell else {})}
    text = text.strip()
    if column == "id":
        return data | {"id": engine.check_name(text)}
    if column == "name":
        return data | {"name": text}
    if column == "approval" and not text:
        data = {key: value for key, value in data.items() if key != "approvers"}
    if column in _FLAGS:
        return data | {column: bool(text)}
    if column == "points":
        if not re.fullmatch(r"[-+−]? ?[0-9]{1,20}", text):
            raise engine.InvalidValue(
                f"points are a whole number, such as 14 or -20, not {engine.quote(text)}"
            )
        return data | {"points": int(text.replace("−", "-").replace(" ", ""))}
    if column == "action" and "action" in data:
        return _with_action(data, text, catalog)
    if column == "content":
        others = {key: value for key, value in data.get("params", {}).items() if key != "content"}
        return data | {"params": others | ({"content": text} if text else {})}
    raise engine.InvalidValue(f"there is no column {engine.quote(column)}")


def _with_action(data: Data, text: str, catalog: engine.Catalog) -> Data:
    """Set a rule's action, given its id or its label.

    Changing from a built-in action to a tool drops the message, which would otherwise be sent to the tool.
    """
    labelled = [
        name for name, action in catalog.actions.items() if action.label.casefold() == text.casefold()
    ]
    name = labelled[0] if text not in catalog.actions and len(labelled) == 1 else text
    if name not in catalog.actions:
        raise engine.InvalidValue(engine.unknown("action", name, catalog.actions))
    params = dict(data.get("params", {}))
    only_replied = data["action"] in engine.BUILT_IN_ACTIONS
    fallback_replies = data.get("fallback") in engine.BUILT_IN_ACTIONS
    if only_replied and not catalog.actions[name].built_in and not fallback_replies:
        params.pop("content", None)
    return data | {"action": name, "params": params}


def insert_row(
    editor: Editor, section: str, data: Data, position: int | None = None, name: str = ""
) -> Entry:
    """Add a rule or scoring row, by default at the end and with the next unused id."""
    name = name or next_rule_id(editor.version, section)
    entry = Entry(section=section, name=name, body=engine.dump_json(data | {"id": name}))
    return editor.insert(entry, position)


def next_rule_id(version: Version, section: str = "rules") -> str:
    """The next id that no open draft or live version uses, so two drafts never give two rules one id."""
    agent, letter = version.agent, _ID_LETTERS[section]
    current = agent.versions.filter(Q(status__in=Version.OPEN) | Q(pk=agent.live_id))
    names = Entry.objects.filter(version__in=current, section=section).values_list("name", flat=True)
    numbers = [found[1] for name in names if (found := re.fullmatch(letter + "([0-9]{1,50})", name))]
    last = max(numbers, key=int, default="0")
    return f"{letter}{int(last) + 1:0{len(last)}}"
