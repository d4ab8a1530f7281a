"""The table of rules as the console shows it, for editing, for tracing a decision and for comparing versions."""
