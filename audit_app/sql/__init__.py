"""Prepared SQL, for the few statements that every decision runs.

The ORM builds each statement afresh, which costs several times what the database takes to run it.
Everywhere else, use the ORM. Nothing here sends a signal or calls a model's `save`.
"""

from .reads import select
from .rows import new
from .statements import ALWAYS, NEVER, Condition, Prevented, holds, run
from .writes import afterwards, insert, together, update, upsert
