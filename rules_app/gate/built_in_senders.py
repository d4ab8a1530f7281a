"""How each built-in connection runs an action. `rules_app/apps.py` fills it in, without loading the gate."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .sender import Sent
    from .states import LockedRequest

SENDERS: dict[str, Callable[["LockedRequest"], "Sent"]] = {}
