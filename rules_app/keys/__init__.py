"""API keys. A key reaches one agent's gate, and nothing else."""
