"""Rulebooks: their engine, their storage, and the pages and API built on them."""
