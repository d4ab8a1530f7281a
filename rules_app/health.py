"""What this process is doing, and how its last calls went, for logs and the status page. No Django."""

from contextvars import ContextVar
from datetime import UTC, datetime

# The id of the request that this thread is working on.
current_request: ContextVar[str] = ContextVar("current_request", default="")

# By kind and name: when a call last worked, when one last failed, and the `problem` with that one.
calls: dict[tuple[str, str], dict[str, str]] = {}


def note_call(kind: str, name: str, problem: str = "") -> None:
    """`problem` must hold nothing of the call's content."""
    now = datetime.now(UTC).isoformat()
    news = {"failed_at": now, "problem": problem} if problem else {"worked_at": now}
    calls[kind, name] = calls.get((kind, name), {}) | news
