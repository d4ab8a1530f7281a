"""The Python client for Interlock's gate, and the guard for an agent's tools. It does not import Django.

Each operation is written once, as a coroutine. The blocking classes run it with I/O that never suspends.
"""

from .answers import Answer, Decision
from .clients import AsyncClient, Client
from .errors import ApiError, InterlockError, NotDone, Unavailable
from .guards import AsyncGuard, Guard

__all__ = [
    "Answer",
    "ApiError",
    "AsyncClient",
    "AsyncGuard",
    "Client",
    "Decision",
    "Guard",
    "InterlockError",
    "NotDone",
    "Unavailable",
]
