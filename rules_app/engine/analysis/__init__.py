"""Exact answers about all inputs at once: `analyze` for one rulebook, `diff` for two.

`axes` cut each column into atoms, so that a rule is a box in a finite `space`. `search` finds the part
of a box that some rules leave uncovered, and every question is put in that form.
"""
