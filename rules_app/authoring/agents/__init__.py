"""Agents and their versions: drafting, reviewing, publishing and going back."""
