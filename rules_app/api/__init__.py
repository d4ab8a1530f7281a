"""The HTTP API. Views only read the body and call the runtime."""
