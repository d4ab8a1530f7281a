"""Connections: where lookups and actions go. Administrators set them, outside any rulebook."""
