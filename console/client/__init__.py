"""The Python client of Interlock's gate, and the guard for an agent's functions. It imports no Django.

Each operation is written once, as a coroutine. The blocking classes give it I/O that never suspends.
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
