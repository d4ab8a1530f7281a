"""What an agent did while it was only observed, and a first draft of rules for its tools."""
