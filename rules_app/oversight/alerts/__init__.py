"""Alerts: watching an agent for a jump in refusals, fallbacks or unknown outcomes, or for a day's sum."""
