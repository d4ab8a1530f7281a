"""Describing both sides of a merge's difference, for `forms/clashes.html`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from audit_app.display.filters import flattened, plain
from rules_app import engine

NOTHING = "(nothing)"
DELETED = "(deleted)"


@dataclass(frozen=True)
class ClashRow:
    """One difference, as text. `chosen` is the user's choice: `mine`, `theirs`, `both`, or empty."""

    id: str
    label: str
    mine: str
    theirs: str
    base: str = ""
    chosen: str = ""
    can_keep_both: bool = False


def clash_row(
    clash: engine.Difference, label: str = "", choices: Mapping[str, Any] | None = None
) -> ClashRow:
    is_cell = clash.path[-2:-1] == ("when",)
    lacking = "(any value)" if is_cell else DELETED if isinstance(clash.base, dict) else NOTHING
    mine, theirs, base = (
        lacking if side is engine.ABSENT else _cell(side) if is_cell else _words(side)
        for side in (clash.mine, clash.theirs, clash.base)
    )
    base = "" if clash.base is engine.ABSENT and not is_cell else base
    chosen = str((choices or {}).get(clash.id, ""))
    return ClashRow(clash.id, label or clash.label, mine, theirs, base, chosen, clash.can_keep_both)


def _cell(data: Any) -> str:
    if isinstance(data, dict) and "not" in data:
        return f"not({plain(data['not'])})"
    return plain(data)


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{path}: {text}" for path, text in flattened(value) if path) or "(no details)"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return plain(value) or NOTHING
