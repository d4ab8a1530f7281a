"""The third stage: making a decision from a compiled rulebook and a situation, and tracing it."""
