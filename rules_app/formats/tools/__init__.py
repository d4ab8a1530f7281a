"""From tool definitions to a catalog.

`reading` finds the tools of a file, with `schemas` and `shapes` for their arguments. `merging` adds them to a
rulebook, and `fingerprints` tell what has changed since they were last imported.
"""

from .fingerprints import changes_in
from .merge import Merged, action_for, merge
from .reader import MAX_BYTES, read_tools
from .tool import Tool, Toolset

__all__ = ["MAX_BYTES", "Merged", "Tool", "Toolset", "action_for", "changes_in", "merge", "read_tools"]
