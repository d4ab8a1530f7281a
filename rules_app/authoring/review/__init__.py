"""Reviewing a draft, checking that it is ready, and making it live."""
