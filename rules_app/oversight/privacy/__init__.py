"""Retention, and erasing one customer."""
