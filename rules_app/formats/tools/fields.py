"""Finds or creates the field that holds a tool's argument."""

import re
from collections.abc import Collection
from itertools import count

from rules_app import engine

from .evidence import in_cents, proposed
from .fingerprints import print_of, shape_print, stored_prints
from .tool import Argument, Data, Tool

# The rulebook's own names, and those that an expression could not read.
_RESERVED = re.compile(
    "intent|now|conversation|history|each|result|true|false|null|in|as|break|const|continue|else|for|function"
    "|if|import|let|loop|package|namespace|return|var|void|while|cel|math|lists|strings|optional|type|int|uint"
    "|double|bool|string|bytes|list|map|dyn|null_type|google|[0-9].*|"
)
_UNUSED_NAME = "no_field_has_this_name"


def identifier(text: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", text))[:45]


def is_reserved(name: str) -> bool:
    return _RESERVED.fullmatch(name) is not None


def free_name(wanted: str, taken: Collection[str]) -> str:
    spellings = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in spellings if name not in taken)


def names_in(section: Data) -> set[str]:
    return {*section, *(name for entry in section.values() for name in entry.get("formerly", ()))}


def sent_by(action: Data, document: Data) -> dict[str, str]:
    """Returns an action's fields, by the argument name that each is sent under."""
    return {
        document["fields"].get(name, {}).get("argument") or name: name for name in action.get("params", ())
    }


def shared_field(argument: Argument, document: Data) -> str | None:
    """Returns an existing field for this argument, so that one rule can cover several tools."""
    now, fields, cents = print_of(argument), document["fields"], in_cents(proposed(argument))
    for name, field in fields.items():
        is_namesake = field.get("argument") == argument.name
        if is_namesake and shape_print(field) == now.shape and in_cents(field) == cents:
            return str(name)
        if name == argument.name and "argument" not in field and _is_compatible(field, argument):
            return str(name)
    for action in document["actions"].values():
        if stored_prints(action).get(argument.name) == now:
            name = sent_by(action, document).get(argument.name)
            if name in fields and in_cents(fields[name]) == cents:
                return name
    return None


def _is_compatible(field: Data, argument: Argument) -> bool:
    """Whether an existing field accepts only values that the tool does. A state field never does."""
    spec = argument.spec
    if field["from"] == "context" and not field.get("optional"):
        spec = {
            key: value for key, value in spec.items() if key not in ("optional", "sends_null", "nullable")
        }
    if spec["type"] == "string" and "pattern" not in spec and field["type"] in ("string", "enum"):
        spec = spec | {key: field[key] for key in ("type", "values", "pattern") if key in field}
    return bool(field["from"] != "state" and shape_print(field) == shape_print(spec))


def add_field(tool: Tool, argument: Argument, document: Data, settings: Data | None = None) -> str:
    """Adds a field and returns its name. A taken or reserved name gets the tool's name as a prefix."""
    taken = names_in(document["fields"]) | document.get("lookups", {}).keys()
    name = "other_arguments" if argument.name == engine.OTHER_ARGUMENTS else identifier(argument.name)
    if not argument.name.isascii() and argument.name.isalnum() and not argument.shape.limits:
        name = argument.name[:45]
    owner = identifier(tool.name) or "tool"
    if (name in taken and name not in owner) or is_reserved(name):
        name = f"{owner}_{name or 'argument'}"
    name = free_name(f"_{name}" if name[0].isdigit() else name, taken)
    defaults: Data = {"from": "user", "sensitive": argument.shape.secret}
    if name != argument.name and argument.name != engine.OTHER_ARGUMENTS:
        defaults["ask"] = f"Could you tell me the {argument.name.replace('_', ' ')}?"
    document["fields"][name] = defaults | proposed(argument) | (settings or {}) | {"argument": argument.name}
    return name


def is_used(name: str, document: Data) -> bool:
    """Whether anything in the document reads the field, found by seeing if a rename changes anything."""
    field = document["fields"][name]
    return bool(field.get("subject")) or engine.rename(document, "fields", name, _UNUSED_NAME) != document
