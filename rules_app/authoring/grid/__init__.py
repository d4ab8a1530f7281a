"""The table of rules as pages show it: for editing, tracing a decision and comparing versions."""
