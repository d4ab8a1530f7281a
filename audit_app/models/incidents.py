"""Incidents, and what was gathered for them."""
