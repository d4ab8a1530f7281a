"""Uploading a rulebook or tool definitions, and previewing the draft that they would make."""
