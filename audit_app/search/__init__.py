"""The search index, and the figures that are kept beside it."""
