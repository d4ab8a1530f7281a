"""An agent's figures over a period, read from the tallies. Each links to exactly its requests."""
