"""Trying a version on live traffic, as a shadow or a canary, and pausing an agent."""
