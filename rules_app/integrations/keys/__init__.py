"""API keys. A key belongs to one agent, and can either call its gate or read its versions and trail."""
