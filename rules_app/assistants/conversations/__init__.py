"""Conversations that Interlock conducts itself. Live turns and simulated ones follow the same flow."""
