"""Imports tool definitions (OpenAI, Anthropic, MCP, OpenAPI or Swagger) into a rulebook.

`reader` finds a file's tools, using `schemas` and `shapes` for their arguments. `merge` adds them to a
rulebook with the `evidence` that each argument needs, and `fingerprints` shows what has changed since they
were last imported. `lookups` makes state of those that only read.
"""

from .evidence import Need, Slot
from .fingerprints import changes_in
from .lookups import lookup_for
from .merge import MAX_ADDED, Merged, action_for, add_missing, merge, needs_for
from .reader import MAX_BYTES, read_tools
from .tool import Tool, Toolset

__all__ = [
    "MAX_ADDED",
    "MAX_BYTES",
    "Merged",
    "Need",
    "Slot",
    "Tool",
    "Toolset",
    "action_for",
    "add_missing",
    "changes_in",
    "lookup_for",
    "merge",
    "needs_for",
    "read_tools",
]
