"""The pages of one request, and of one conversation."""
