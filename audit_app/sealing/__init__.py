"""Sealing the record, verifying it and its search index, and exporting proof of it."""
