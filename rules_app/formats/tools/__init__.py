"""Imports tool definitions (OpenAI, MCP or OpenAPI) into a rulebook.

`reader` finds a file's tools, using `schemas` and `shapes` for their arguments. `merge` adds them to a
rulebook, and `fingerprints` shows what has changed since they were last imported.
"""

from .fingerprints import changes_in
from .merge import Merged, action_for, merge
from .reader import MAX_BYTES, read_tools
from .tool import Tool, Toolset

__all__ = ["MAX_BYTES", "Merged", "Tool", "Toolset", "action_for", "changes_in", "merge", "read_tools"]
