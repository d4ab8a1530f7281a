"""Editing a draft: its rules in the grid, and everything else in forms."""
