"""Measuring understanding on labelled messages."""
