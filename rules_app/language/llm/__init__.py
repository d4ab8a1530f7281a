"""Calling a model at an OpenAI-compatible endpoint, and reading what it returns."""
