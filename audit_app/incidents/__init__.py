"""Incidents: groups of requests that went wrong in the same way, with their cause, fix and notes."""
