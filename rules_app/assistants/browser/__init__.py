"""The browser agent: a built-in connection, whose lookups and actions are answered by a run's browser."""
