"""Reviewing a draft, and publishing it."""
