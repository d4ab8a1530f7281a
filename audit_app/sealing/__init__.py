"""Sealing the record, and proving it."""
