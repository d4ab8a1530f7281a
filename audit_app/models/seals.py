"""Signed batches of events."""
