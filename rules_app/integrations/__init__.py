"""What links Interlock to other systems: connections, model providers, webhooks and API keys."""
