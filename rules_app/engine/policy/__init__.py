"""The written policy beside the rules: its clauses, what enforces each, and the rules read back as text."""
