"""Keeping a team's real conversations, and showing what a version makes of their tool calls."""
