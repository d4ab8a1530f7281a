"""Comparing a scan with an agent that chooses its own steps, on the same items and model."""
