"""Helpers that all three apps use to show data to people: template filters, charts and plurals."""
