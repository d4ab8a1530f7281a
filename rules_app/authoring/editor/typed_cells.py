"""Reading the text that was typed in a cell into a row's data."""

import re
from typing import Any

from django.utils import timezone

from rules_app import engine
from rules_app.authoring.grid.columns import WHEN, action_texts, testable_fields, words_for_values
from rules_app.store.versions import Data

_FLAGS = ("confirm", "approval", "disabled")
_BLANK_VALUES = {"integer": 0, "number": 0, "boolean": False, "string": ""}


def renamed_columns(catalog: engine.Catalog) -> dict[str, str]:
    """Map old column keys to current ones, since an open page may still show a field's former name."""
    return {
        WHEN + old: WHEN + name for name, spec in testable_fields(catalog).items() for old in spec.formerly
    }


def with_cell(data: Data, column: str, text: str, catalog: engine.Catalog) -> Data:
    """Return a row's data with one cell set from typed text."""
    if column.startswith(WHEN):
        field = column.removeprefix(WHEN)
        if field not in catalog.fields:
            raise engine.InvalidValue("someone has renamed or deleted this field; reload the page")
        spec = catalog.fields[field]
        cell = engine.parse_cell(spec, _spelled(text, spec, catalog if field == "intent" else None))
        others = {name: test for name, test in data.get("when", {}).items() if name != field}
        return data | {"when": others | ({field: cell.to_data()} if cell else {})}
    text = text.strip()
    if column == "id":
        return data | {"id": engine.check_name(text)}
    if column in ("name", "description"):
        return data | {column: text}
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
        return data | {"params": others | ({"content": _with_field_names(text, catalog)} if text else {})}
    raise engine.InvalidValue(f"there is no column {engine.quote(column)}")


def with_value(data: Data, text: str, spec: engine.TypeSpec) -> Data:
    """Return the data of a value table's row, with its value set from typed text."""
    value: Any = text.strip()
    if not value and spec.optional:
        value = None
    elif spec.type != "string" and value not in spec.values:
        cell = engine.parse_cell(spec, _spelled(value, spec))
        if cell is None:
            raise engine.InvalidValue("a row needs a value")
        if isinstance(value := cell.to_data(), dict | list):
            raise engine.InvalidValue(f"a row gives one value, and {engine.quote(text)} is a condition")
    return data | {"value": value}


def blank_value(spec: engine.TypeSpec) -> Any:
    """The value that a new row has until one is typed."""
    if spec.optional:
        return None
    if spec.type == "date":
        return timezone.localdate().isoformat()
    return spec.values[0] if spec.values else _BLANK_VALUES[spec.type]


def _spelled(text: str, spec: engine.TypeSpec, catalog: engine.Catalog | None = None) -> str:
    """A cell's text, with each choice that was typed as the grid shows it put in its own spelling."""
    words = words_for_values(spec, catalog)
    values = {label.casefold(): engine.format_list([value]) for value, label in words.items()}
    if not values:
        return text
    labels = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    quoted_or_label = rf'"(?:[^"\\]|\\.)*"|“[^”]*”|(?:^|(?<=[,(]))\s*({labels})\s*(?=$|[,)])'
    return re.sub(
        quoted_or_label,
        lambda found: values.get((found[1] or "").casefold(), found[0]),
        text,
        flags=re.IGNORECASE,
    )


def _with_field_names(message: str, catalog: engine.Catalog) -> str:
    """A message, with the field's name for each label in braces that only one field has."""

    def named(found: re.Match[str]) -> str:
        label = (found[1] or "").strip()
        names = [name for name in catalog.fields if catalog.label_of(name).casefold() == label.casefold()]
        is_a_name = label in catalog.fields or label in catalog.lookups
        return f"{{{names[0]}}}" if len(names) == 1 and not is_a_name else found[0]

    return re.sub(r"\{\{|\{([^{}]+)\}", named, message)


def _with_action(data: Data, text: str, catalog: engine.Catalog) -> Data:
    """Set a rule's action, given its id or its label.

    Changing from a built-in action to a tool drops the message, which would otherwise be sent to the tool.
    """
    texts = action_texts(catalog)
    labelled = (name for name, shown in texts.items() if shown.casefold() == text.casefold())
    name = text if text in catalog.actions else next(labelled, text)
    if name not in catalog.actions:
        known = texts if text.upper().startswith("ACT_") else texts.values()
        raise engine.InvalidValue(engine.unknown("action", name, known))
    params = dict(data.get("params", {}))
    only_replied = data["action"] in engine.BUILT_IN_ACTIONS
    fallback_replies = data.get("fallback") in engine.BUILT_IN_ACTIONS
    if only_replied and not catalog.actions[name].built_in and not fallback_replies:
        params.pop("content", None)
    return data | {"action": name, "params": params}
