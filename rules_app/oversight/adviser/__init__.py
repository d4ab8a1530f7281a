"""Recommends verdicts on held requests, learns from corrections, and proposes rules. It decides nothing."""
