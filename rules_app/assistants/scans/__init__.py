"""A fixed workflow: select items in code, extract findings in one model call, verify their quotes."""
