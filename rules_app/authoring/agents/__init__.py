"""The home page, and the pages that create an agent, list its versions and change its settings."""
