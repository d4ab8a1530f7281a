"""What does not join between decisions, grants and executions."""
