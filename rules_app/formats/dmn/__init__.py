"""DMN decision tables, read as first-match tables that behave the same, and written with hit policy FIRST.

Reading goes `elements` (XML) → `decisions` (which table) → `tables` (its columns and rows) → `policies`
(their order) → `reading` (a rulebook). `extension` carries what DMN cannot say.
"""

from .reader import read
from .writer import write

__all__ = ["read", "write"]
