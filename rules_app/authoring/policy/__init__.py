"""The written policy of a version: its clauses, what enforces them, the rules as text, and drafting rules."""
