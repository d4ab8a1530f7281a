"""Evaluations: measuring how well labelled messages are understood."""
