"""A request's events read back as a timeline, with hints, conversations and reconciliation."""
