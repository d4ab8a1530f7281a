"""The audit trail: recording events, sealing them, searching them, timelines and incidents."""
