"""Whole conversations: one flow, for live turns and for simulated ones."""
