"""API keys. A key reaches one agent: either its gate, or its versions and trail."""
