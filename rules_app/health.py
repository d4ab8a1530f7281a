"""This process's current request and latest outgoing calls, for logs and the Status page. No Django."""

from contextvars import ContextVar
from datetime import UTC, datetime

# The id of the request that this thread is working on.
current_request: ContextVar[str] = ContextVar("current_request", default="")

# For each kind and name of peer: when a call last worked, when one last failed, and that call's `problem`.
calls: dict[tuple[str, str], dict[str, str]] = {}


def note_call(kind: str, name: str, problem: str = "") -> None:
    """Note the result of a call to another system. `problem` must not include any of the call's content."""
    now = datetime.now(UTC).isoformat()
    result = {"failed_at": now, "problem": problem} if problem else {"worked_at": now}
    calls[kind, name] = calls.get((kind, name), {}) | result
