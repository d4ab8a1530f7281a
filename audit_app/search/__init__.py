"""The search index, and the lists, totals and dashboard that are read from it."""
