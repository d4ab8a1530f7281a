"""Prepared SQL, for the few statements that every decision runs.

The ORM builds each statement afresh, which costs several times what the database takes to run it.
Everywhere else, use the ORM. Nothing here sends a signal or calls a model's `save`.
"""

from .reads import select
from .rows import new
from .statements import run
from .writer import ALWAYS, NEVER, Condition
from .writes import Prevented, afterwards, insert, together, update, upsert
