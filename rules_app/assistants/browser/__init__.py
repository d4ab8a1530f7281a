"""The browser agent: a built-in connection whose lookups and actions are carried out in a run's Chromium."""
