"""Measures the evidence that the tool import proposes, on recorded calls."""
