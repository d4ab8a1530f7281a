"""The HTTP API. Its views only validate the body and call the code that does the work."""
