"""Writing, testing, reviewing and releasing an agent's rules."""
