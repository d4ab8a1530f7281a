"""Putting the tool calls of recorded conversations through the gate's plan. It needs no database.

`files` reads the conversations, `calls` pairs each call with its result, `state` answers lookups from those
results, and `replay` gives each call its verdict.
"""
