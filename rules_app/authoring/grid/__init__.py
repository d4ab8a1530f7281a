"""The one grid that is used for editing, tracing and comparing rules."""
