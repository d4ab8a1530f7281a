"""Hashes of a tool's definition at its last import, stored in its action's `imported`.

They tell a change in the tool apart from an edit that a person made to the rulebook.
"""

from dataclasses import dataclass
from hashlib import sha256

from rules_app.engine import dump_json, quote

from .tool import Argument, Data, Tool

SHAPE_KEYS = (
    "type",
    "values",
    "pattern",
    "optional",
    "sends_null",
    "nullable",
    "items",
    "properties",
    "open",
    "alternatives",
)

# The key of the endpoint's fingerprint. No argument has an empty name.
ENDPOINT = ""


@dataclass(frozen=True)
class Fingerprint:
    shape: str
    limits: str = ""


def shape_print(spec: Data) -> str:
    return _digest(_type_keys(spec))


def print_of(argument: Argument) -> Fingerprint:
    rest = [[limit.expr for limit in argument.shape.limits], argument.shape.notes]
    return Fingerprint(shape_print(argument.spec), _digest(rest))


def prints_of(tool: Tool) -> dict[str, Fingerprint]:
    address = tool.endpoint and [
        tool.endpoint.method,
        tool.endpoint.path,
        tool.endpoint.query,
        tool.endpoint.obstacle,
    ]
    return {ENDPOINT: Fingerprint(_digest(address))} | {
        argument.name: print_of(argument) for argument in tool.arguments
    }


def stored_prints(action: Data) -> dict[str, Fingerprint]:
    entries = (entry.partition(" ") for entry in action.get("imported", ()))
    return {name: Fingerprint(*hashes.split(":")[:2]) for hashes, _, name in entries}


def as_stored(prints: dict[str, Fingerprint]) -> list[str]:
    return [f"{hashes.shape}:{hashes.limits} {name}".strip() for name, hashes in sorted(prints.items())]


def changes_in(tool: Tool, action: Data) -> list[str]:
    """Describes how a tool has changed since its action was last imported."""
    before, after = stored_prints(action), prints_of(tool)
    if not before:
        return ["its action was not imported before"]
    changes = [f"{quote(name)} is gone" for name in before if name not in after]
    for name, now in after.items():
        if name == ENDPOINT:
            changes += ["its address has changed"] * (before.get(name) != now)
        elif name not in before:
            changes.append(f"{quote(name)} is new")
        elif before[name] != now:
            changes.append(
                f"{quote(name)} has {'another type' if before[name].shape != now.shape else 'other limits'}"
            )
    return changes


def _type_keys(spec: Data) -> Data:
    bare = {key: spec[key] for key in SHAPE_KEYS if key in spec}
    if "values" in spec:
        bare["values"] = sorted(spec["values"])
    if "items" in spec:
        bare["items"] = _type_keys(spec["items"])
    for key in spec.keys() & {"properties", "alternatives"}:
        bare[key] = {name: _type_keys(part) for name, part in spec[key].items()}
    return bare


def _digest(value: object) -> str:
    return sha256(dump_json(value, sort_keys=True).encode()).hexdigest()[:10]
