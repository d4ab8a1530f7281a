"""From a compiled rulebook and a situation to a decision, and the trace of how it was reached."""
