"""Deciding a call again under another version, and comparing the two decisions."""
